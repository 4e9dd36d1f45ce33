"""The access rules that docs/redis.md gives, so that the tests run on exactly those."""
import pathlib
import re

PAGE = pathlib.Path(__file__).resolve().parents[2] / "docs/redis.md"


def acl_rules(user):
    """The words after the password in that user's ACL SETUSER line."""
    return re.search(rf"^ACL SETUSER {user} on >\S+ (.*)$", PAGE.read_text(), re.MULTILINE)[1].split()


def restrict(servers, user="stile"):
    """Returns the settings that log in as that user."""
    for server in servers:
        server.call("ACL", "SETUSER", user, "on", ">s3cret", *acl_rules(user))
    return {"username": user, "password": "s3cret"}
