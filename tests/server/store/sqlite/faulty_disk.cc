#include "tests/server/store/sqlite/faulty_disk.h"

#include <algorithm>
#include <filesystem>
#include <utility>

#include "server/store/sqlite/folder.h"
#include "server/store/sqlite/reserve.h"
#include "tests/server/store/files.h"

namespace warpkin::server {

// The real file object lies first in memory, so the real methods can be called on it directly.
struct FaultyDisk::Hooks {
  struct Extra {
    sqlite3_io_methods methods;
    const sqlite3_io_methods* real;
    FaultyDisk* disk;
    Image* image;               // Null for files that no restart reads.
    bool syncs_folder = false;  // SQLite syncs the folder along with a new log or journal.
  };

  // The pointer lies after the real file object, where it outlasts any change of the methods.
  static Extra*& SlotOf(sqlite3_file* file) {
    static const int real_bytes = sqlite3_vfs_find("unix")->szOsFile;
    return *reinterpret_cast<Extra**>(reinterpret_cast<char*>(file) + real_bytes);
  }
  static Extra& Of(sqlite3_file* file) { return *SlotOf(file); }
  static FaultyDisk& Of(sqlite3_vfs* vfs) { return *static_cast<FaultyDisk*>(vfs->pAppData); }

  template <auto kMethod, int kError, typename... Arguments>
  static int Forward(sqlite3_file* file, Arguments... arguments) {
    if (Of(file).disk->NextCallFails()) return kError;
    return (Of(file).real->*kMethod)(file, arguments...);
  }

  static bool CanGrowTo(sqlite3_file* file, sqlite3_int64 size) {
    const Extra& extra = Of(file);
    if (extra.disk->capacity_ == kNever) return true;
    sqlite3_int64 own = 0;
    extra.real->xFileSize(file, &own);
    int64_t used = 0;
    for (const auto& [path, image] : extra.disk->images_) {
      used += FileBytes(path);
      const std::string reserve = path + "-reserve";
      if (std::filesystem::exists(reserve) && FileBytes(reserve) == 0) used -= Reserve::kLeastBytes;
    }
    return size <= own || used + size - own <= extra.disk->capacity_;
  }

  static int Control(sqlite3_file* file, int operation, void* argument) {
    const Extra& extra = Of(file);
    if (operation != SQLITE_FCNTL_SIZE_HINT)
      return extra.real->xFileControl(file, operation, argument);
    if (extra.disk->has_failed_ && extra.disk->stops_) return SQLITE_IOERR_WRITE;
    if (!CanGrowTo(file, *static_cast<sqlite3_int64*>(argument))) return SQLITE_IOERR_WRITE;
    sqlite3_int64 before = 0;
    sqlite3_int64 after = 0;
    extra.real->xFileSize(file, &before);
    const int code = extra.real->xFileControl(file, operation, argument);
    extra.real->xFileSize(file, &after);
    if (extra.image != nullptr && after > before)
      extra.image->unsynced.push_back({static_cast<size_t>(after)});
    return code;
  }

  static int Write(sqlite3_file* file, const void* data, int size, sqlite3_int64 offset) {
    const Extra& extra = Of(file);
    if (extra.disk->NextCallFails()) return SQLITE_IOERR_WRITE;
    if (!CanGrowTo(file, offset + size)) return SQLITE_FULL;
    if (extra.image != nullptr) {
      extra.image->unsynced.push_back(
          {static_cast<size_t>(offset), std::string(static_cast<const char*>(data), size)});
    }
    return extra.real->xWrite(file, data, size, offset);
  }

  static int Truncate(sqlite3_file* file, sqlite3_int64 size) {
    const Extra& extra = Of(file);
    if (extra.disk->NextCallFails()) return SQLITE_IOERR_TRUNCATE;
    if (extra.image != nullptr) extra.image->unsynced.push_back({static_cast<size_t>(size)});
    return extra.real->xTruncate(file, size);
  }

  static int Sync(sqlite3_file* file, int /*flags*/) {
    FaultyDisk& disk = *Of(file).disk;
    Image* const image = Of(file).image;
    if (disk.NextCallFails()) {
      if (image != nullptr && !disk.stops_) {
        std::erase_if(image->unsynced, [](const Edit& edit) { return edit.bytes.has_value(); });
      }
      return SQLITE_IOERR_FSYNC;
    }
    ++disk.syncs_;
    if (image == nullptr || disk.ignores_syncs_) return SQLITE_OK;
    for (const Edit& edit : image->unsynced) Apply(edit, image->durable);
    image->unsynced.clear();
    if (std::exchange(Of(file).syncs_folder, false)) disk.SyncFolder();
    return SQLITE_OK;
  }

  static int Close(sqlite3_file* file) {
    const std::unique_ptr<Extra> extra(&Of(file));
    return extra->real->xClose(file);
  }

  static int Open(sqlite3_vfs* vfs, const char* name, sqlite3_file* file, int flags, int* granted) {
    FaultyDisk& disk = Of(vfs);
    file->pMethods = nullptr;
    if (disk.NextCallFails()) return SQLITE_CANTOPEN;
    const int code = disk.real_->xOpen(disk.real_, name, file, flags, granted);
    if (code != SQLITE_OK) return code;

    auto* const extra = new Extra{*file->pMethods, file->pMethods, &disk, nullptr};
    const std::string path = name != nullptr ? name : "";
    if (path.ends_with(".db") || path.ends_with(".db-wal") || path.ends_with(".db-journal")) {
      extra->syncs_folder = !path.ends_with(".db") && (flags & SQLITE_OPEN_CREATE) != 0;
      if (!disk.images_.contains(path)) disk.images_[path].durable = ReadFile(path);
      extra->image = &disk.images_[path];
    }
    using Methods = sqlite3_io_methods;
    extra->methods.xRead = Forward<&Methods::xRead, SQLITE_IOERR_READ>;
    extra->methods.xFileSize = Forward<&Methods::xFileSize, SQLITE_IOERR_FSTAT>;
    extra->methods.xShmMap = Forward<&Methods::xShmMap, SQLITE_IOERR_SHMMAP>;
    extra->methods.xFileControl = Control;
    extra->methods.xWrite = Write;
    extra->methods.xTruncate = Truncate;
    extra->methods.xSync = Sync;
    extra->methods.xClose = Close;
    SlotOf(file) = extra;
    file->pMethods = &extra->methods;
    return SQLITE_OK;
  }

  static int Delete(sqlite3_vfs* vfs, const char* name, int sync_folder) {
    FaultyDisk& disk = Of(vfs);
    if (disk.NextCallFails()) return SQLITE_IOERR_DELETE;
    if (disk.images_.contains(name))
      disk.images_[name].unsynced.push_back({.offset = 0, .deletes = true});
    if (sync_folder != 0 && !disk.ignores_syncs_) disk.SyncFolder();
    return disk.real_->xDelete(disk.real_, name, 0);
  }
};

FaultyDisk::FaultyDisk() : real_(sqlite3_vfs_find(nullptr)), vfs_(*real_) {
  vfs_.zName = "faulty";
  vfs_.szOsFile += sizeof(void*);
  vfs_.pAppData = this;
  vfs_.xOpen = Hooks::Open;
  vfs_.xDelete = Hooks::Delete;
  sqlite3_vfs_register(&vfs_, 1);
}

FaultyDisk::~FaultyDisk() {
  sqlite3_vfs_unregister(&vfs_);
  sqlite3_vfs_register(real_, 1);
}

void FaultyDisk::SyncFolder() {
  for (auto& [path, image] : images_) {
    const auto last =
        std::ranges::find(image.unsynced.rbegin(), image.unsynced.rend(), true, &Edit::deletes);
    if (last == image.unsynced.rend()) continue;
    image.unsynced.erase(image.unsynced.begin(), last.base());
    image.durable.clear();
  }
}

void FaultyDisk::Plan(int64_t calls, bool stops) {
  calls_left_ = calls;
  stops_ = stops;
  has_failed_ = false;
}

bool FaultyDisk::NextCallFails() {
  const std::scoped_lock lock(plan_mutex_);
  if (has_failed_) return stops_;
  has_failed_ = calls_left_-- == 0;
  return has_failed_;
}

void FaultyDisk::Apply(const Edit& edit, std::string& content) {
  if (!edit.bytes) return content.resize(edit.offset);
  content.resize(std::max(content.size(), edit.offset + edit.bytes->size()));
  content.replace(edit.offset, edit.bytes->size(), *edit.bytes);
}

void FaultyDisk::CutPower(std::mt19937& random) {
  constexpr size_t kSectorBytes = 512;
  constexpr double kChances[] = {0, 0.5, 0.99, 1};
  for (auto& [path, image] : images_) {
    std::bernoulli_distribution survives(kChances[random() % std::size(kChances)]);
    for (const Edit& edit : image.unsynced) {
      if (!edit.bytes) {
        if (survives(random)) Apply(edit, image.durable);
        continue;
      }
      for (size_t done = 0, size = 0; done < edit.bytes->size(); done += size) {
        size = kSectorBytes - (edit.offset + done) % kSectorBytes;
        if (survives(random)) {
          Apply({edit.offset + done, edit.bytes->substr(done, size)}, image.durable);
        }
      }
    }
    image.unsynced.clear();
    WriteFile(path, image.durable);
  }
}

}  // namespace warpkin::server
