// What must pass through a wrapper. With LIBRARY, this is a BLAS whose routines do what no real one would.
#include <dlfcn.h>
#include <execinfo.h>
#include <sys/mman.h>
#include <ucontext.h>
#include <cerrno>
#include <csetjmp>
#include <cstdio>
#include <cstring>
#include <string_view>

struct Pair {
    double real;
    double imaginary;
};

extern "C" {
long cblas_idamax(int, long, long, long, long, long, long, long, long, long, long, long, long, long, long, long);
double cblas_dasum(int, double, double, double, double, double, double, double, double, double, double);
Pair zdotc_(const int* n, const Pair* x, const int* x_step, const Pair* y, const int* y_step);
void zdotu_(Pair* result, const int* n, const Pair* x, const int* x_step, const Pair* y, const int* y_step);
void cblas_dcopy(int n, void (*call_back)());
int cblas_dswap(int n);
}

#ifdef LIBRARY

long cblas_idamax(int /*n*/, long a, long b, long c, long d, long e, long f, long g, long h, long i, long j, long k,
                  long l, long m, long o, long p) {
    long digits = 0;
    for (const long digit : {a, b, c, d, e, f, g, h, i, j, k, l, m, o, p}) digits = 16 * digits + digit;
    return digits;
}

double cblas_dasum(int /*n*/, double a, double b, double c, double d, double e, double f, double g, double h, double i,
                   double j) {
    double digits = 0;
    for (const double digit : {a, b, c, d, e, f, g, h, i, j}) digits = 10 * digits + digit;
    return digits;
}

Pair zdotc_(const int* n, const Pair* x, const int* /*x_step*/, const Pair* /*y*/, const int* /*y_step*/) {
    return *n > 0 ? *x : Pair{};
}

void zdotu_(Pair* result, const int* n, const Pair* x, const int* x_step, const Pair* y, const int* y_step) {
    *result = *n > 0 && *x_step == *y_step ? Pair{x->real, y->imaginary} : Pair{};
}

void cblas_dcopy(int /*n*/, void (*call_back)()) {
    call_back();
    errno = 0;
}

int cblas_dswap(int /*n*/) { return errno++; }

#else

namespace {

// Past the calls that are logged, into those that are folded.
constexpr int kRounds = 3000;

int arguments() {
    int right = 0;
    for (int round = 0; round < kRounds; ++round) {
        right += cblas_idamax(1, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15) == 0x123456789ABCDEF &&
                 cblas_dasum(1, 1, 2, 3, 4, 5, 6, 7, 8, 9, 0) == 1234567890;
    }
    return right;
}

int complex_results() {
    const int n = 5;
    const int step = 1;
    const Pair x{3, 4};
    int right = 0;
    for (int round = 0; round < kRounds; ++round) {
        Pair by_argument{};
        zdotu_(&by_argument, &n, &x, &step, &x, &step);
        const Pair by_value = zdotc_(&n, &x, &step, &x, &step);
        right += by_value.real == 3 && by_value.imaginary == 4 && by_argument.real == 3 && by_argument.imaginary == 4;
    }
    return right;
}

int exceptions() {
    int caught = 0;
    for (int round = 0; round < kRounds; ++round) {
        try {
            cblas_dcopy(1, [] { throw 1; });
        } catch (const int one) {
            caught += one;
        }
    }
    return caught;
}

int long_jumps() {
    static std::jmp_buf back;
    static int landed;
    // NOLINTBEGIN(cert-err52-cpp): as the error handlers of R and Lua do
    if (setjmp(back) != 0) ++landed;
    if (landed < kRounds) cblas_dcopy(1, [] { std::longjmp(back, 1); });
    // NOLINTEND(cert-err52-cpp)
    return landed;
}

int error_codes() {
    int right = 0;
    for (int round = 0; round < kRounds; ++round) {
        const bool failed = dlopen("/nonexistent", RTLD_NOW) == nullptr;
        errno = round;
        const bool kept = cblas_dswap(1) == round && errno == round + 1;
        const char* message = dlerror();
        right += failed && kept && message != nullptr && std::strstr(message, "nonexistent") != nullptr;
    }
    return right;
}

// The outermost frame is the same from inside a call as from beside it.
int backtraces() {
    static void* outermost;
    const auto look = [] {
        void* frames[64];
        outermost = frames[backtrace(frames, 64) - 1];
    };
    look();
    void* const expected = outermost;
    int right = 0;
    for (int round = 0; round < kRounds; ++round) {
        cblas_dcopy(1, look);
        right += outermost == expected;
    }
    return right;
}

// A stack with nothing mapped on either side.
int fiber() {
    constexpr std::size_t kPage = 4096;
    constexpr std::size_t kBytes = 4 * kPage;
    static int right;
    char* memory = static_cast<char*>(mmap(nullptr, kBytes + 2 * kPage, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
    mprotect(memory + kPage, kBytes, PROT_READ | PROT_WRITE);
    ucontext_t home;
    ucontext_t away;
    getcontext(&away);
    away.uc_stack = {.ss_sp = memory + kPage, .ss_size = kBytes};
    away.uc_link = &home;
    makecontext(
        &away, [] { right = arguments(); }, 0);
    swapcontext(&home, &away);
    return right;
}

}  // namespace

int main(int argc, char** argv) {
    const struct {
        std::string_view name;
        int (*count_right)();
    } cases[] = {{"arguments", arguments},
                 {"complex_results", complex_results},
                 {"exceptions", exceptions},
                 {"long_jumps", long_jumps},
                 {"error_codes", error_codes},
                 {"backtraces", backtraces},
                 {"fiber", fiber}};
    for (const auto& [name, count_right] : cases) {
        if (argc > 1 && name == argv[1]) std::printf("%d\n", count_right());
    }
}

#endif
