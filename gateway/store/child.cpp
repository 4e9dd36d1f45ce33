#include "gateway/store/child.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include <array>
#include <csignal>
#include <cstdlib>
#include <filesystem>
#include <utility>

#include "rules/text/concat.hpp"

namespace stile {
namespace {

/// Leaves it unreaped, so that its id is not given to another process yet.
bool has_ended(pid_t id) {
  siginfo_t ending{};
  return waitid(P_PID, id, &ending, WEXITED | WNOHANG | WNOWAIT) == 0 && ending.si_pid == id;
}

}  // namespace

Child::Child(const std::vector<std::string>& command, const File& folder, const File& held) {
  std::vector<char*> words;
  words.reserve(command.size() + 1);
  for (const std::string& word : command) words.push_back(const_cast<char*>(word.c_str()));
  words.push_back(nullptr);
  Pipe out = Pipe::open(0);
  if (!out) throw Failure("cannot make a pipe: " + error_text());
  const pid_t parent = getpid();
  id_ = fork();
  if (id_ < 0) throw Failure(concat("cannot start ", command[0], ": ", error_text()));
  if (id_ == 0) {
    constexpr int kHeld = 3;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    umask(S_IRWXG | S_IRWXO);  // Its files hold phone numbers, codes and replies.
    setsid();                  // Ctrl-C is for stile, which still needs Redis while it drains.
    if (getppid() == parent && fchdir(folder.get()) == 0 && dup2(out.entry.get(), STDOUT_FILENO) >= 0 &&
        dup2(out.entry.get(), STDERR_FILENO) >= 0 && dup2(held.get(), kHeld) >= 0) {
      fcntl(kHeld, F_SETFD, 0);
      closefrom(kHeld + 1);
      execv(words[0], words.data());
    }
    _exit(127);
  }
  pipe_ = std::move(out.exit);
}

Child::~Child() {
  if (id_ < 0) return;
  kill(id_, SIGTERM);
  if (runs_after(10s)) reap();
}

void Child::reap() {
  // Its whole group: a Redis that was rewriting its file leaves a child, which would hold the folder until done.
  kill(-id_, SIGKILL);
  waitpid(std::exchange(id_, -1), &status_, 0);
}

bool Child::runs_after(Duration wait, int interrupt) {
  constexpr std::size_t kKept = 2048;
  // The pipe does not tell of its end if it has left a child of its own, such as Redis rewriting its file.
  constexpr int kLookEvery = 100;
  for (const Time end = Clock::now() + wait; id_ >= 0 && Clock::now() < end;) {
    std::array<pollfd, 2> watched{{{pipe_.get(), POLLIN, 0}, {interrupt, POLLIN, 0}}};
    poll(watched.data(), watched.size(), pipe_ ? kLookEvery : 1);
    if (watched[1].revents != 0) break;
    std::array<char, kKept> text{};
    const long count = watched[0].revents != 0 ? read(pipe_.get(), text.data(), text.size()) : -1;
    if (count == 0) pipe_ = File();
    if (count > 0) {
      output_.append(text.data(), count).erase(0, output_.size() - std::min(output_.size(), kKept));
    } else if (has_ended(id_)) {
      reap();
    }
  }
  return id_ >= 0;
}

std::string Child::ending() const {
  if (WIFSIGNALED(status_)) return concat("was killed by signal ", Decimal(WTERMSIG(status_)));
  return concat("ended with status ", Decimal(WEXITSTATUS(status_)));
}

std::string find_program(std::string_view name) {
  const char* path = secure_getenv("PATH");
  for (std::string_view folders = path != nullptr ? path : "/usr/bin:/usr/local/bin"; !folders.empty();) {
    std::string candidate = std::filesystem::absolute(concat(take_until(folders, ':'), "/", name));
    if (access(candidate.c_str(), X_OK) == 0) return candidate;
  }
  return {};
}

}  // namespace stile
