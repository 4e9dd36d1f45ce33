"""Redis over TLS."""
import subprocess

from deployments import Cluster
from processes import HOST, free_port
from scenario import Scenario, fresh


class Tls(Scenario):
    def setUp(self):
        super().setUp()
        self.ca = self.certificate("ca")["cert"]

    def certificate(self, name, subject=None):
        """Signed by the CA if it has a subject."""
        cert, key = (str(self.folder / f"{name}.{ending}") for ending in ("crt", "key"))
        signing = ["-CA", "ca.crt", "-CAkey", "ca.key", "-addext", f"subjectAltName={subject}"] if subject else []
        subprocess.run(["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes",
                        "-subj", f"/CN={name}", "-out", cert, "-keyout", key, *signing],
                       cwd=self.folder, check=True, capture_output=True)
        return {"cert": cert, "key": key}

    def server_settings(self, subject, checks_clients="no"):
        identity = self.certificate("server", subject)
        return (f"tls-cert-file {identity['cert']}", f"tls-key-file {identity['key']}", f"tls-ca-cert-file {self.ca}",
                f"tls-auth-clients {checks_clients}")

    def secure_redis(self, subject=f"IP:{HOST}", checks_clients="no"):
        port = free_port()
        self.url = f"rediss://{HOST}:{port}"
        return self.redis(f"tls-port {port}", *self.server_settings(subject, checks_clients))

    def test_a_verified_server_is_used_and_found_again_after_a_restart(self):
        redis = self.secure_redis()
        gateway = self.gateway(redis={"url": self.url, "tls": {"ca": self.ca}}).start()
        self.assert_statuses(gateway, "/signup?k=ada", 200, 409)
        redis.kill()
        self.assert_unavailable(gateway, "Connection refused")
        redis.start()
        self.await_service(gateway)
        self.assert_statuses(gateway, "/signup?k=ada", 409)
        self.assertEqual(gateway.stop(), 0, gateway.log())

    def test_large_calls_and_replies_pass(self):
        self.secure_redis()
        gateway = self.gateway(redis={"url": self.url, "tls": {"ca": self.ca}})
        names = {f"customer-{number}" for number in range(5000)}
        (gateway.folder / "names").write_text("\n".join(names))
        self.output_of(gateway, "import", "signup", "names")
        self.assertEqual(set(self.output_of(gateway, "export", "signup").split()), names)

    def test_a_name_is_verified_with_the_systems_trust(self):
        self.secure_redis("DNS:localhost")
        url = self.url.replace(HOST, "localhost")
        self.assert_counts(self.gateway({"SSL_CERT_FILE": self.ca}, redis=url).start())

    def test_a_certificate_for_another_host_is_refused(self):
        self.secure_redis("DNS:another.test")
        for host in (HOST, "localhost"):
            gateway = self.gateway(redis={"url": self.url.replace(HOST, host), "tls": {"ca": self.ca}}).start()
            self.assert_unavailable(gateway, "mismatch")

    def test_a_certificate_from_another_authority_is_refused(self):
        self.secure_redis()
        gateway = self.gateway(redis={"url": self.url, "tls": {"ca": self.certificate("stranger")["cert"]}}).start()
        self.assert_unavailable(gateway, "bad certificate")

    def test_a_client_certificate(self):
        self.secure_redis(checks_clients="yes")
        self.assert_unavailable(self.gateway(redis={"url": self.url, "tls": {"ca": self.ca}}).start(), "unavailable")
        tls = {"ca": self.ca, **self.certificate("client", "DNS:gateway.test")}
        self.assert_counts(self.gateway(redis={"url": self.url, "tls": tls}).start())

    def test_a_cluster_is_followed_from_one_seed(self):
        cluster = self.deploy(Cluster, "tls-cluster yes", *self.server_settings(f"IP:{HOST}"))
        cluster.has_tls = True
        cluster.start(replicas=0)
        gateway = self.gateway(redis={"cluster": f"{HOST}:{cluster.servers[0].tls_port}", "tls": {"ca": self.ca}})
        gateway.start()
        for _ in range(40):
            self.assert_statuses(gateway, fresh("signup"), 200, 409)
        self.assertTrue(all(node.call("DBSIZE") for node in cluster.servers))
