// A path of 300 ms through a std::thread and two futures.
#include <chrono>
#include <cstdio>
#include <future>
#include <thread>

int main() {
    const auto work = [] { std::this_thread::sleep_for(std::chrono::milliseconds(100)); };
    std::promise<int> question;
    std::promise<int> answer;
    std::thread helper([&] {
        const int asked = question.get_future().get();
        work();
        answer.set_value(2 * asked);
    });
    work();
    question.set_value(21);
    std::printf("%d\n", answer.get_future().get());
    work();
    helper.join();
}
