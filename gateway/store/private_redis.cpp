#include "gateway/store/private_redis.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/stat.h>

#include <fstream>

#include "gateway/io/machine.hpp"
#include "gateway/observe/log.hpp"

namespace stile {
namespace {

namespace fs = std::filesystem;

// Files are synced every second, so damage further from the end than this is no torn write.
constexpr std::uintmax_t kLargestTear = 16 << 20;

/// Open file description locks: they pass to a child, and can be tested without taking them.
bool lock(const File& file, int command) {
  struct flock whole {};
  whole.l_type = F_WRLCK;
  return fcntl(file.get(), command, &whole) == 0 && (command == F_OFD_SETLK || whole.l_type == F_UNLCK);
}

std::string last_line(std::string_view output) {
  output = trim(output);
  return std::string(output.substr(output.rfind('\n') + 1));
}

/// The files that Redis appends to. The last has the newest writes.
std::vector<fs::path> appended_files(const fs::path& data_dir) {
  std::vector<fs::path> files;
  std::ifstream manifest(data_dir / "appendonlydir/appendonly.aof.manifest");
  for (std::string line; std::getline(manifest, line);) {
    if (line.starts_with("file ") && contains(line, " type i"))
      files.push_back(data_dir / "appendonlydir" / before(line.substr(5), ' '));
  }
  return files;
}

}  // namespace

PrivateRedis::PrivateRedis(const Config& config, For whom)
    : path_(config.data_dir), max_memory_(config.max_memory != 0 ? config.max_memory : usable_memory() / 2) {
  std::error_code error;
  if (fs::create_directories(path_, error)) fs::permissions(path_, fs::perms::owner_all, error);
  folder_ = File(open(path_.c_str(), O_DIRECTORY | O_CLOEXEC));
  if (!folder_)
    throw Failure(concat("cannot use data_dir ", path_.string(), ": ", error ? error.message() : error_text()));

  if (whom == For::command) {
    const File gateways(openat(folder_.get(), "stile.lock", O_RDONLY | O_CLOEXEC));
    if (gateways && !lock(gateways, F_OFD_GETLK)) return;
    struct stat folder {};
    if (fstat(folder_.get(), &folder) == 0 && folder.st_uid != geteuid()) {
      throw Failure(concat("no gateway is running, and ", path_.string(),
                           " is another user's; run this as that user, "
                           "or the gateway could not open the files afterwards"));
    }
  } else if (gateway_lock_ = open_in_folder("stile.lock"); !lock(gateway_lock_, F_OFD_SETLK)) {
    throw Failure(concat("another stile is running on data_dir ", path_.string(),
                         "; give this one its own 'data_dir', or give both one 'redis' to share their counts"));
  }
  family_ = find_program("redis-server").empty() ? "valkey" : "redis";
  if (find_program(family_ + "-server").empty()) {
    throw Failure(
        "the private Redis needs redis-server or valkey-server in PATH; install one (apt install redis-server), or set "
        "'redis' to a URL");
  }
  server_lock_ = open_in_folder("redis.lock");
  stop_ = File(eventfd(0, EFD_CLOEXEC));
  // Its socket would answer while the last Redis is on its way out. One that stays is a command's, and serves
  // meanwhile.
  for (const Time end = Clock::now() + 3s; !lock(server_lock_, F_OFD_SETLK) && Clock::now() < end;)
    std::this_thread::sleep_for(10ms);
  supervisor_ = std::thread([this] { supervise(); });
}

PrivateRedis::~PrivateRedis() {
  if (!supervisor_.joinable()) return;
  eventfd_write(stop_.get(), 1);
  supervisor_.join();
}

File PrivateRedis::open_in_folder(const char* name) const {
  File file(openat(folder_.get(), name, O_RDWR | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR));
  if (!file) throw Failure(concat("cannot write in data_dir ", path_.string(), ": ", error_text()));
  return file;
}

Endpoint PrivateRedis::endpoint() const {
  // A socket's path may have only 107 bytes, which data_dir alone can exceed.
  return {{}, 0, concat("/proc/self/fd/", Decimal(folder_.get()), "/redis.sock")};
}

std::string PrivateRedis::failure() const {
  const std::lock_guard guard(mutex_);
  return failure_;
}

bool PrivateRedis::pause(Duration span) const {
  pollfd stop{stop_.get(), POLLIN, 0};
  return poll(&stop, 1, static_cast<int>(span.count())) <= 0;
}

void PrivateRedis::supervise() {
  Throttle throttle;
  for (Duration rest = 0ms; pause(rest);) {
    rest = 50ms;
    if (!lock(server_lock_, F_OFD_SETLK)) continue;
    const Time started = Clock::now();
    std::string problem;
    try {
      problem = run_server();
    } catch (const std::exception& error) {
      problem = error.what();
    }
    if (problem.empty()) continue;
    if (throttle.allows()) log_error(problem);
    const std::lock_guard guard(mutex_);
    if (!failure_.empty() && Clock::now() - started < 1s) rest = 500ms;
    failure_ = problem;
  }
}

std::string PrivateRedis::run_server() {
  // Under 'everysec' Redis may answer before it has written, and a kill -9 would lose that. So it always writes at
  // once, and the syncing is done here.
  const std::vector<std::string> command{find_program(family_ + "-server"),
                                         "--port",
                                         "0",
                                         "--unixsocket",
                                         "redis.sock",
                                         "--unixsocketperm",
                                         "600",
                                         "--dir",
                                         ".",
                                         "--save",
                                         "",
                                         "--appendonly",
                                         "yes",
                                         "--appendfsync",
                                         "no",
                                         "--maxmemory",
                                         std::to_string(max_memory_),
                                         "--maxmemory-policy",
                                         "noeviction",
                                         "--loglevel",
                                         "warning"};
  Child server(command, folder_, server_lock_);
  while (server.runs_after(1s, stop_.get())) {
    if (!pause(0ms)) return {};
    sync_files();
  }
  if (mend_torn_file(server.output())) return {};
  const bool has_reason = !contains(server.ending(), "signal 9");
  return concat("the private Redis in ", path_.string(), " ", server.ending(),
                has_reason ? ": " + last_line(server.output()) : "");
}

void PrivateRedis::sync_files() const {
  for (const fs::path& path : appended_files(path_)) {
    if (const File file(open(path.c_str(), O_RDONLY | O_CLOEXEC)); file) fdatasync(file.get());
  }
}

// Redis copes with a file that is merely cut short, but not with the zeros or garbage that a power cut can leave.
bool PrivateRedis::mend_torn_file(std::string_view output) {
  const std::vector<fs::path> files = appended_files(path_);
  const std::string checker = find_program(family_ + "-check-aof");
  if (files.empty() || checker.empty() || !contains(output, "reading the append only file")) return false;
  Child check({checker, files.back().lexically_relative(path_)}, folder_, server_lock_);
  if (check.runs_after(10min, stop_.get())) return false;
  constexpr std::string_view kSoundSize = "ok_up_to=";
  const std::size_t at = check.output().find(kSoundSize);
  const auto sound =
      at == npos ? std::nullopt : parse_whole(before(check.output().substr(at + kSoundSize.size()), ','));
  const std::uintmax_t lost = sound ? fs::file_size(files.back()) - *sound : 0;
  if (lost == 0 || lost > kLargestTear) return false;
  const fs::path kept = path_ / concat("torn-", Decimal(wall_clock().time_since_epoch().count()), ".aof");
  const File owners_only = open_in_folder(kept.filename().c_str());
  std::ofstream(kept, std::ios::binary) << std::ifstream(files.back(), std::ios::binary).seekg(*sound).rdbuf();
  fs::resize_file(files.back(), *sound);
  log_warning(concat("the private Redis's file had a torn end, as after a power cut; its last ", Decimal(lost),
                     " bytes were moved to ", kept.string()));
  return true;
}

}  // namespace stile
