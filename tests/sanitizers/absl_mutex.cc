// Tells ThreadSanitizer what absl::Mutex orders. A distribution builds Abseil without the
// sanitizer, which would then take all that such a mutex guards for a race. These definitions take
// the place of the shared library's, and call them.
#include <dlfcn.h>
#include <sanitizer/tsan_interface.h>

#include "absl/synchronization/mutex.h"

extern "C" void AnnotateIgnoreReadsBegin(const char* file, int line);
extern "C" void AnnotateIgnoreReadsEnd(const char* file, int line);

namespace {

// The shared library's function with the same name as the caller.
[[gnu::noinline]] void* Original() {
  Dl_info caller;
  dladdr(__builtin_return_address(0), &caller);
  return dlsym(RTLD_NEXT, caller.dli_sname);
}

// Lives while the library works on a mutex. Conditions run in there, on any thread and under the
// lock, so their reads are ignored.
class InLibrary {
 public:
  // Either may be null.
  InLibrary(absl::Mutex* released, absl::Mutex* acquired) : acquired_(acquired) {
    if (released != nullptr) __tsan_release(released);
    AnnotateIgnoreReadsBegin(__FILE__, __LINE__);
  }
  InLibrary(const InLibrary&) = delete;
  InLibrary& operator=(const InLibrary&) = delete;
  ~InLibrary() {
    AnnotateIgnoreReadsEnd(__FILE__, __LINE__);
    if (acquired_ != nullptr) __tsan_acquire(acquired_);
  }

 private:
  absl::Mutex* acquired_;
};

// Abseil's conditions go by reference, which is a pointer to the linker.
template <class Result, class... Arguments>
Result Call(void* function, Arguments... arguments) {
  return reinterpret_cast<Result (*)(Arguments...)>(function)(arguments...);
}

}  // namespace

// Defines SIGNATURE as a call of the library's, with the object and then the other arguments.
#define WK_FORWARD(Result, SIGNATURE, released, acquired, ...) \
  ABSL_NO_THREAD_SAFETY_ANALYSIS Result absl::SIGNATURE {      \
    static void* const original = Original();                  \
    const InLibrary scope(released, acquired);                 \
    return Call<Result>(original, __VA_ARGS__);                \
  }

WK_FORWARD(void, Mutex::Lock(), nullptr, this, this)
WK_FORWARD(void, Mutex::Unlock(), this, nullptr, this)
WK_FORWARD(bool, Mutex::TryLock(), nullptr, this, this)
WK_FORWARD(void, Mutex::ReaderLock(), nullptr, this, this)
WK_FORWARD(void, Mutex::ReaderUnlock(), this, nullptr, this)
WK_FORWARD(void, Mutex::LockWhen(const Condition& cond), nullptr, this, this, &cond)
WK_FORWARD(bool, Mutex::LockWhenWithTimeout(const Condition& cond, Duration timeout), nullptr, this,
           this, &cond, timeout)
WK_FORWARD(void, Mutex::Await(const Condition& cond), this, this, this, &cond)
WK_FORWARD(bool, Mutex::AwaitWithTimeout(const Condition& cond, Duration timeout), this, this, this,
           &cond, timeout)
WK_FORWARD(void, CondVar::Wait(Mutex* mu), mu, mu, this, mu)
WK_FORWARD(bool, CondVar::WaitWithTimeout(Mutex* mu, Duration timeout), mu, mu, this, mu, timeout)
WK_FORWARD(bool, CondVar::WaitWithDeadline(Mutex* mu, Time deadline), mu, mu, this, mu, deadline)
