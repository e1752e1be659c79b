// A Worker whose environment is built, used and destroyed on a thread of its
// own.

#include <ATen/Parallel.h>

#include <chrono>
#include <condition_variable>
#include <exception>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <thread>
#include <tuple>
#include <utility>

#include "absl/strings/str_cat.h"
#include "tandem/base/deadline.h"
#include "tandem/base/process/patience.h"
#include "tandem/base/status.h"
#include "tandem/envs/batched/worker.h"

namespace tandem::internal {
namespace {

using Task = std::function<void(std::optional<EnvServer>&)>;

// Shared with the thread, which may outlive the worker if it hangs.
struct Mailbox {
  std::mutex mutex;  // Guards the rest.
  std::condition_variable changed;
  // Set until it has been done.
  Task task;
  std::exception_ptr error;
  bool dismissed = false;
  // The environment has been destroyed.
  bool ended = false;
};

// Sleeping costs more than a quick step takes, so this comes first.
template <typename Ready>
void YieldBriefly(std::unique_lock<std::mutex>& lock, Ready ready) {
  for (const Deadline deadline(200e-6); !ready() && !deadline.Passed();
       lock.lock()) {
    lock.unlock();
    std::this_thread::yield();
  }
}

void Work(const std::shared_ptr<Mailbox>& mailbox) {
  at::init_num_threads();
  std::optional<EnvServer> server;
  std::unique_lock lock(mailbox->mutex);
  while (true) {
    const auto has_news = [&] { return mailbox->task || mailbox->dismissed; };
    YieldBriefly(lock, has_news);
    mailbox->changed.wait(lock, has_news);
    if (!mailbox->task) break;
    const Task task = mailbox->task;
    std::exception_ptr error;
    lock.unlock();
    try {
      task(server);
    } catch (...) {
      error = std::current_exception();
    }
    lock.lock();
    mailbox->error = std::move(error);
    mailbox->task = nullptr;
    mailbox->changed.notify_all();
  }
  lock.unlock();
  server.reset();
  lock.lock();
  mailbox->ended = true;
  mailbox->changed.notify_all();
}

class Threaded final : public Worker {
 public:
  explicit Threaded(const WorkerTimeouts& timeouts)
      : timeouts_(timeouts), thread_(Work, mailbox_) {}

  // A thread cannot be killed, so one that hangs is left to itself.
  ~Threaded() override {
    Threaded::Dismiss();
    if (Wait() && AwaitEnd()) {
      thread_.join();
    } else {
      thread_.detach();
    }
  }

  void Build(MakeOne make) {
    const auto built = std::make_shared<std::pair<EnvSpecs, TensorDict>>();
    Post(
        [built, make = std::move(make)](std::optional<EnvServer>& server) {
          const EnvServer& made = server.emplace(make());
          *built = {made.env().specs(), made.buffers()};
        },
        timeouts_.start_s);
    AwaitTask();
    std::tie(specs_, buffers_) = *built;
  }

  void AwaitStart() override {}
  const EnvSpecs& specs() const override { return specs_; }
  const TensorDict& buffers() const override { return buffers_; }

  void Begin(const WorkerCommand& command) override {
    Use([command, info = info_](EnvServer& server) {
      server.Serve(command);
      *info = server.info();
    });
  }

  void Finish(InfoLog* info) override {
    AwaitTask();
    if (info != nullptr) info->Append(*info_);
  }

  std::optional<EnvSnapshot> Save() override {
    const auto snapshot = std::make_shared<std::optional<EnvSnapshot>>();
    Use([snapshot](const EnvServer& server) {
      *snapshot = server.env().Save();
    });
    AwaitTask();
    return *snapshot;
  }

  void Load(const EnvSnapshot& snapshot) override {
    Use([snapshot](const EnvServer& server) { server.env().Load(snapshot); });
    AwaitTask();
  }

  void Dismiss() override {
    const std::scoped_lock lock(mailbox_->mutex);
    mailbox_->dismissed = true;
    mailbox_->changed.notify_all();
  }

 private:
  void Post(Task task, double timeout_s) {
    timeout_s_ = timeout_s;
    patience_ = Patience(timeout_s);
    const std::scoped_lock lock(mailbox_->mutex);
    mailbox_->task = std::move(task);
    mailbox_->changed.notify_all();
  }

  void AwaitTask() {
    if (!Wait()) {
      throw StatusError(
          absl::StatusCode::kUnavailable,
          absl::StrCat("it did not answer within ", timeout_s_, " s"));
    }
    const std::scoped_lock lock(mailbox_->mutex);
    if (mailbox_->error)
      std::rethrow_exception(std::exchange(mailbox_->error, nullptr));
  }

  template <typename Function>
  void Use(Function function) {
    Post(
        [function = std::move(function)](std::optional<EnvServer>& server) {
          if (server) function(*server);
        },
        timeouts_.step_s);
  }

  // Whether the thread is idle within the timeout.
  bool Wait() {
    std::unique_lock lock(mailbox_->mutex);
    const auto is_idle = [&] { return !mailbox_->task; };
    YieldBriefly(lock, is_idle);
    const std::chrono::duration<double> moment(Patience::kAskEverySeconds);
    while (!is_idle() && !patience_.RanOut())
      mailbox_->changed.wait_for(lock, moment);
    return is_idle();
  }

  bool AwaitEnd() {
    std::unique_lock lock(mailbox_->mutex);
    return mailbox_->changed.wait_for(
        lock, std::chrono::duration<double>(timeouts_.step_s),
        [&] { return mailbox_->ended; });
  }

  WorkerTimeouts timeouts_;
  double timeout_s_ = 0;
  Patience patience_{0};
  EnvSpecs specs_;
  TensorDict buffers_;
  // The thread's while it has a task.
  std::shared_ptr<std::string> info_ = std::make_shared<std::string>();
  std::shared_ptr<Mailbox> mailbox_ = std::make_shared<Mailbox>();
  std::thread thread_;
};

}  // namespace

std::unique_ptr<Worker> ThreadWorker(MakeOne make,
                                     const WorkerTimeouts& timeouts) {
  auto worker = std::make_unique<Threaded>(timeouts);
  worker->Build(std::move(make));
  return worker;
}

}  // namespace tandem::internal
