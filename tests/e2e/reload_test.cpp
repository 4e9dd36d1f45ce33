// Changing the file under a running gateway, and stopping one.
#include <csignal>
#include <fstream>
#include <future>

#include "tests/support/end_to_end.hpp"

namespace e2e {
namespace {

std::string denying(const std::string& path) { return "rules: {closed: {path: " + path + ", deny: true}}\n"; }

}  // namespace

class Reload : public EndToEnd {
 protected:
  bool eventually_denies(const std::string& path) {
    return eventually([&] { return gateway.get(path).status == 403; });
  }
};

using Drain = EndToEnd;

TEST_F(Reload, ASignalChangesRulesAndUpstreamOnOpenConnectionsAndKeepsCounts) {
  gateway.start("rules: {few: {quota: 1 per hour}}");
  Connection client = gateway.begin(request_text("GET", "/"));
  EXPECT_EQ(read_message(client).status, 200);
  const App next;
  EXPECT_TRUE(gateway.reload("upstream: " + next.port.url() + "\nrules: {few: {quota: 2 per hour}}"));
  client.send(request_text("GET", "/") + request_text("GET", "/"));
  EXPECT_EQ(read_message(client).status, 200);
  EXPECT_EQ(read_message(client).status, 429);
  EXPECT_EQ(next.count(), 1U);
}

TEST_F(Reload, TheApiAnswersWithTheNewRulesOrTheErrors) {
  gateway.start();
  gateway.write(denying("/a"));
  EXPECT_EQ(json_at(gateway.api("reload").body, "/rules/0/name"), "closed");
  EXPECT_EQ(gateway.get("/a").status, 403);

  gateway.write("rules: {closed: {ptah: /b, deny: true}}");
  for (const char* call : {"check", "reload"}) {
    const Message reply = gateway.api(call);
    EXPECT_EQ(reply.status, 400);
    EXPECT_THAT(json_at(reply.body, "/detail"), AllOf(HasSubstr("stile.yaml:1:"), HasSubstr("'path'")));
  }
  EXPECT_EQ(gateway.get("/a").status, 403);
  EXPECT_EQ(gateway.metric("stile_reloads_total{result=\"failed\"}"), 1);
}

TEST_F(Reload, UnderLoadNoRequestFailsAndNoCountIsLost) {
  gateway.start("rules: {all: {quota: 100000 per hour, window: fixed}, lock: {concurrent: 1, wait: 1m}}");
  std::atomic<bool> is_over = false;
  const auto load = [&] {
    for (Connection client(gateway.port); !is_over && client.send(request_text("POST", "/", "a=1"));)
      ASSERT_EQ(read_message(client).status, 200);
  };
  const std::array clients{std::async(std::launch::async, load), std::async(std::launch::async, load)};
  for (std::size_t turn = 1; turn <= 20; ++turn) {
    EXPECT_TRUE(app.eventually_has(5 * turn));
    EXPECT_EQ(gateway.api("reload").status, 200);
  }
  is_over = true;
  for (const auto& client : clients) client.wait();
  EXPECT_EQ(shown("used", {"all"}), std::to_string(app.count()));
}

TEST_F(Reload, ARequestSettlesUnderTheRulesThatAdmittedIt) {
  const std::string rules = "rules: {one: {key: ip, once: forever, success: {status: 200}}}";
  gateway.start(rules);
  Connection client = gateway.begin(request_text("POST", "/", "", {"X-Hold: 1"}));
  ASSERT_TRUE(app.eventually_has(1));
  EXPECT_TRUE(gateway.reload(""));
  app.release();
  EXPECT_EQ(read_message(client).status, 200);
  gateway.write(rules);
  EXPECT_EQ(shown("state", {"one", "127.0.0.1"}), "done");
}

TEST_F(Reload, SettingsThatNeedARestartAreNamedAndTheRestApplies) {
  gateway.start();
  EXPECT_TRUE(gateway.reload("workers: 3\nlisten: " + other.port.address() + "\nredis: unix://" +
                             folder / "none.sock\n" + denying("/a")));
  for (const std::string name : {"workers", "listen", "redis"})
    EXPECT_THAT(gateway.log(), HasSubstr("'" + name + "' needs a restart"));
  EXPECT_EQ(gateway.get("/a").status, 403);
}

TEST_F(Reload, RenamingARuleWarnsOfItsForeverClaimsAlsoAtTheNextStart) {
  const std::string rule = ": {key: ip, once: forever, success: {status: 200}}}";
  gateway.start("rules: {before" + rule);
  EXPECT_EQ(gateway.post("/").status, 200);
  EXPECT_TRUE(gateway.reload("rules: {after" + rule));
  EXPECT_THAT(gateway.log(), HasSubstr("'before' are stranded"));
  other.start("rules: {after" + rule);
  EXPECT_TRUE(other.eventually_logs("'before' are stranded"));
}

TEST_F(Reload, WatchFollowsAnEditorThatRenames) {
  gateway.start("", {"--watch"});
  for (const char* path : {"/first", "/second"}) {
    std::filesystem::rename(gateway.file, gateway.file + "~");
    std::filesystem::rename(gateway.folder.write("saved", gateway.completed(denying(path))), gateway.file);
    EXPECT_TRUE(eventually_denies(path));
  }
}

TEST_F(Reload, WatchFollowsTheSymlinksOfAConfigMap) {
  const auto publish = [&](const std::string& version, const std::string& yaml) {
    gateway.folder.write(version + "/stile.yaml", gateway.completed(yaml));
    std::filesystem::create_directory_symlink(version, gateway.folder / "..data_tmp");
    std::filesystem::rename(gateway.folder / "..data_tmp", gateway.folder / "..data");
  };
  publish("..1", "");
  std::filesystem::create_symlink("..data/stile.yaml", gateway.file);
  gateway.start_as_written({"--watch"});
  publish("..2", denying("/a"));
  std::filesystem::remove_all(gateway.folder / "..1");
  EXPECT_TRUE(eventually_denies("/a"));
}

TEST_F(Reload, WatchWaitsWhileAValidHalfOfTheFileIsWritten) {
  gateway.start(denying("/a"), {"--watch"});
  std::ofstream file(gateway.file);
  file << gateway.completed("") << std::flush;
  sleep_for(1500ms);
  EXPECT_EQ(gateway.get("/a").status, 403);
  file << denying("[/a, /b]");
  file.close();
  EXPECT_TRUE(eventually_denies("/b"));
  EXPECT_EQ(gateway.metric("stile_reloads_total{result=\"ok\"}"), 1);
}

TEST_F(Drain, RequestsInFlightAndTheirWaitersFinishWhileNoNewOnesAreTaken) {
  gateway.start("rules: {all: {quota: 9 per hour}, lock: {concurrent: 1, wait: 1m}}");
  Connection idle(gateway.port);
  std::vector<Connection> busy;
  for (const char* path : {"/first", "/second"})
    busy.push_back(gateway.begin(request_text("GET", path, "", {"X-Hold: 1"})));
  ASSERT_TRUE(eventually([&] { return shown("used", {"all"}) == "2"; }));

  gateway.process().signal(SIGTERM);
  EXPECT_EQ(idle.read_to_end(), "");
  EXPECT_FALSE(Connection(gateway.port).is_open());
  EXPECT_EQ(gateway.admin_page("/readyz").status, 503);
  EXPECT_EQ(gateway.admin_page("/healthz").status, 200);
  app.release();
  EXPECT_EQ(read_statuses(busy), (Statuses{{200, 2}}));
  busy.clear();
  EXPECT_EQ(gateway.process().wait(), 0);
  EXPECT_EQ(shown("used", {"lock"}), "0");
}

TEST_F(Drain, ASmallReplyThatNoLongerFitsTheSocketWaitsForItsSlowReader) {
  gateway.start();
  const std::string body = noise(15'000);
  app.answer_with(reply_text(200, body));
  Connection client(gateway.port);
  // The gateway takes no further request once a reply is stuck.
  std::size_t asked = 0;
  for (; app.count() == asked; ++asked) {
    client.send(request_text("GET", "/"));
    for (int waited = 0; waited < 500 && app.count() == asked; ++waited) sleep_for(1ms);
  }
  gateway.process().signal(SIGTERM);
  sleep_for(500ms);
  for (std::size_t left = asked - 1; left > 0; --left) ASSERT_TRUE(read_message(client).body == body) << left;
  client.close();
  EXPECT_EQ(gateway.process().wait(), 0);
}

TEST_F(Drain, AtItsTimeoutLocksAreFreedAndClaimsInDoubtStay) {
  gateway.start("timeouts: {drain: 200ms, redis: 20s}\nrules: {lock: {concurrent: 1}, one: {key: ip, once: 1h}}");
  Connection client = gateway.begin(request_text("POST", "/", "", {"X-Hold: 1"}));
  ASSERT_TRUE(app.eventually_has(1));
  gateway.stop();
  EXPECT_EQ(read_message(client).status, 504);
  EXPECT_EQ(shown("used", {"lock"}), "0");
  EXPECT_EQ(shown("state", {"one", "127.0.0.1"}), "pending");
}

}  // namespace e2e
