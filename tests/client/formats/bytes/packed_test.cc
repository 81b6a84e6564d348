// Compressed files and archives.
#include <archive.h>
#include <archive_entry.h>

#include <string>
#include <utility>
#include <vector>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tests/client/formats/reading.h"

namespace warpkin::formats {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::StartsWith;

using Members = std::vector<std::pair<std::string, std::string>>;

std::string Pack(int format, int filter, const Members& members) {
  std::string bytes(1 << 20, 0);
  size_t size = 0;
  archive* writer = archive_write_new();
  archive_write_set_format(writer, format);
  archive_write_add_filter(writer, filter);
  archive_write_open_memory(writer, bytes.data(), bytes.size(), &size);
  for (const auto& [path, content] : members) {
    archive_entry* entry = archive_entry_new();
    archive_entry_set_pathname(entry, path.c_str());
    archive_entry_set_filetype(entry, AE_IFREG);
    archive_entry_set_size(entry, std::ssize(content));
    EXPECT_EQ(archive_write_header(writer, entry), ARCHIVE_OK);
    archive_write_data(writer, content.data(), content.size());
    archive_entry_free(entry);
  }
  EXPECT_EQ(archive_write_free(writer), ARCHIVE_OK);
  return bytes.substr(0, size);
}

std::string Zip(const Members& members) {
  return Pack(ARCHIVE_FORMAT_ZIP, ARCHIVE_FILTER_NONE, members);
}

std::string LongTable() {
  std::string table = "t,v\n";
  for (int i = 0; i < 20'000; ++i)
    table += std::to_string(i) + "," + std::to_string(i * i % 977) + "\n";
  return table;
}

TEST(Compressed, FilesReadAsTheyDoUnpacked) {
  const std::string array = Npy<double>("<f8", "(2, 2)", {1, 2, 3, 4}, /*fortran=*/true);
  for (const int filter :
       {ARCHIVE_FILTER_GZIP, ARCHIVE_FILTER_ZSTD, ARCHIVE_FILTER_BZIP2, ARCHIVE_FILTER_XZ}) {
    for (const auto& [name, content] :
         Members{{"A_TRAIN.tsv", "1\t2\t3\n"}, {"t.csv", LongTable()}, {"a.npy", array}}) {
      EXPECT_EQ(Read(name + ".z", Pack(ARCHIVE_FORMAT_RAW, filter, {{name, content}})),
                Read(name, content));
    }
  }
}

TEST(Packed, FilesThatAreCutShortAreRefused) {
  const Members members = {{"t.csv", LongTable()}};
  for (const std::string& whole :
       {Pack(ARCHIVE_FORMAT_RAW, ARCHIVE_FILTER_GZIP, members),
        Pack(ARCHIVE_FORMAT_RAW, ARCHIVE_FILTER_ZSTD, members), Zip(members)}) {
    for (const size_t size : {size_t{12}, whole.size() / 2, whole.size() * 9 / 10}) {
      EXPECT_THAT(Read("t.z", whole.substr(0, size)), StartsWith("refused: t.z"));
    }
  }
}

TEST(Packed, FilesWithAChangedBitAreRefusedOrRight) {
  const Members members = {{"t.csv", "t,v\n0,1.25\n1,7.5\n2,3.125\n3,9.75\n"}};
  for (const std::string& whole :
       {Pack(ARCHIVE_FORMAT_RAW, ARCHIVE_FILTER_GZIP, members), Zip(members)}) {
    for (size_t bit = 0; bit < 8 * whole.size(); ++bit) {
      std::string changed = whole;
      changed[bit / 8] = static_cast<char>(changed[bit / 8] ^ (1 << bit % 8));
      EXPECT_THAT(Read("t.z", changed),
                  testing::AnyOf(StartsWith("refused"), testing::EndsWith(" 1.25 7.5 3.125 9.75")))
          << bit;
    }
  }
}

TEST(Archives, OfSeveralFilesNeedAChoice) {
  const Members members = {{"d/a.csv", "1\n2\n"}, {"d/b.csv", "3\n4\n"}, {"README", "Words."}};
  for (const std::string& bytes :
       {Zip(members), Pack(ARCHIVE_FORMAT_TAR_USTAR, ARCHIVE_FILTER_GZIP, members)}) {
    EXPECT_THAT(Read("all", bytes), AllOf(HasSubstr("\"d/b.csv\""), HasSubstr("--member")));
    EXPECT_EQ(Read("all", bytes, {.member = "b.csv"}), "b:0 3 4");
    EXPECT_EQ(Read("all", bytes, {.member = "*.csv"}), "a:0 1 2; b:0 3 4");
    EXPECT_THAT(Read("all", bytes, {.member = "c.csv"}), StartsWith("refused: all holds"));
  }
  EXPECT_EQ(Read("one.zip", Zip({members[0], {"__MACOSX/d/._a.csv", "x"}})), "a:0 1 2");
  EXPECT_THAT(Read("a.xlsx", Zip({{"xl/workbook.xml", "<a/>"}})), HasSubstr("workbook"));
}

TEST(Npz, GivesSeriesWithTheirLabelsAndIds) {
  const std::string values = Npy<float>("<f4", "(2, 2)", {1, 2, 3, 4});
  EXPECT_EQ(Read("d.npz", Zip({{"arr_0.npy", values}})), "d:0 1 2; d:1 3 4");
  const std::string bytes = Zip({{"X.npy", values},
                                 {"y.npy", Npy<char32_t>("<U2", "(2,)", {U'é', 0, U'u', U'p'})},
                                 {"n.npy", Npy<int64_t>("<i8", "(2,)", {9007199254740993, 7})}});
  EXPECT_THAT(Read("d.npz", bytes), AllOf(HasSubstr("--member"), HasSubstr("--label-column")));
  EXPECT_EQ(Read("d.npz", bytes, {.member = "X"}), "d.X:0 1 2; d.X:1 3 4");
  EXPECT_EQ(Read("d.npz", bytes, {.id_columns = {"n"}, .label_column = "y"}),
            "9007199254740993 [é] 1 2; 7 [up] 3 4");
  EXPECT_THAT(Read("d.npz", bytes, {.member = "n", .label_column = "y"}),
              HasSubstr("2 ids or labels for 1"));
}

}  // namespace
}  // namespace warpkin::formats
