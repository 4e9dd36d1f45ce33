#include "tests/support/system.hpp"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <ctime>
#include <fstream>
#include <sstream>
#include <thread>

namespace e2e {
namespace {

void add_pointers(const Words& words, std::vector<char*>& pointers) {
  for (const std::string& word : words) pointers.push_back(const_cast<char*>(word.c_str()));
}

}  // namespace

bool eventually(const std::function<bool()>& holds) {
  const auto deadline = std::chrono::steady_clock::now() + kPatience;
  for (auto pause = 2ms; !holds(); pause = std::min(pause + 2ms, 50ms)) {
    if (std::chrono::steady_clock::now() > deadline) return false;
    std::this_thread::sleep_for(pause);
  }
  return true;
}

void allow_many_connections() {
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
}

std::string read_file(const Path& file) {
  std::ostringstream text;
  text << std::ifstream(file).rdbuf();
  return text.str();
}

void write_file(const Path& file, const std::string& text) {
  std::filesystem::create_directories(file.parent_path());
  std::ofstream(file) << text;
}

Folder::Folder() {
  std::string name = std::filesystem::temp_directory_path() / "stile-e2e-XXXXXX";
  if (mkdtemp(name.data()) == nullptr) throw std::system_error(errno, std::generic_category(), name);
  path_ = name;
}

Folder::~Folder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

std::string Folder::write(const std::string& name, const std::string& text) const {
  write_file(path_ / name, text);
  return path_ / name;
}

Process::Process(const Words& command, const Path& out, const Path& err, const Words& environment) {
  std::vector<char*> arguments;
  add_pointers(command, arguments);
  arguments.push_back(nullptr);
  std::vector<char*> variables;
  add_pointers(environment, variables);
  for (char** variable = environ; *variable != nullptr; ++variable) variables.push_back(*variable);
  variables.push_back(nullptr);

  id_ = fork();
  if (id_ < 0) throw std::system_error(errno, std::generic_category(), "fork");
  if (id_ > 0) return;
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
  dup2(open(out.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600), STDOUT_FILENO);
  dup2(open(err.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600), STDERR_FILENO);
  execvpe(arguments[0], arguments.data(), variables.data());
  perror(arguments[0]);
  _exit(127);
}

Process::~Process() {
  signal(SIGKILL);
  wait();
}

void Process::signal(int number) {
  if (!has_ended()) kill(id_, number);
}

bool Process::has_ended() {
  if (int raw = 0; !status_ && waitpid(id_, &raw, WNOHANG) == id_)
    status_ = WIFEXITED(raw) ? WEXITSTATUS(raw) : 128 + WTERMSIG(raw);
  return status_.has_value();
}

int Process::wait() {
  while (!eventually([this] { return has_ended(); })) signal(SIGKILL);
  return status_.value_or(-1);
}

std::chrono::milliseconds Process::processor_time() const {
  clockid_t clock{};
  timespec used{};
  if (clock_getcpuclockid(id_, &clock) != 0 || clock_gettime(clock, &used) != 0)
    throw std::runtime_error("cannot read a child's processor time");
  return std::chrono::milliseconds(used.tv_sec * 1000 + used.tv_nsec / 1'000'000);
}

Finished run(const Words& command, const Words& environment) {
  const Folder folder;
  const int status = Process(command, folder / "out", folder / "err", environment).wait();
  return {status, read_file(folder / "out"), read_file(folder / "err")};
}

}  // namespace e2e
