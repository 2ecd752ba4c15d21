import pytest

from adserver.delivery.limits import Limiter, Rate
from adserver.matching.models import find_model
from adserver.web.app import create_app
from adserver.web.config import WorkerConfig

TWO_THEN_SLOW = Rate(at_once=2, per_second=0.5)


def test_a_client_waits_only_once_its_allowance_is_used():
    limiter = Limiter(TWO_THEN_SLOW)
    waits = [limiter.wait_seconds("192.0.2.1", second) for second in (0, 0, 0, 1, 2, 2, 100, 100, 100)]
    assert waits == [0, 0, 2, 1, 0, 2, 0, 0, 2]


@pytest.mark.parametrize(
    ("first", "second", "same"),
    [
        ("192.0.2.1", "192.0.2.2", False),
        ("192.0.2.1:50", "::ffff:192.0.2.1", True),
        ("2001:db8::1", "[2001:db8::2]:50", True),
        ("2001:db8::1", "2001:db8:0:1::1", False),
        ("not:an:address", "", False),
    ],
)
def test_a_client_is_an_address_or_an_ipv6_network(first, second, same):
    limiter = Limiter(Rate(1, 1))
    limiter.wait_seconds(first, 0)
    assert bool(limiter.wait_seconds(second, 0)) == same


@pytest.mark.parametrize(
    ("others", "then", "remembered"), [(2, 86_399, True), (3, 86_399, False), (0, 86_400, False)]
)
def test_clients_are_forgotten_when_many_and_at_midnight(others, then, remembered):
    limiter = Limiter(Rate(1, 0.001), max_clients=3)
    for number in range(1 + others):
        limiter.wait_seconds(f"192.0.2.{number}", 86_399)
    assert bool(limiter.wait_seconds("192.0.2.0", then)) == remembered


def test_a_flood_gets_429_and_spares_others(demo, read_store):
    def flooded(rate_limit):
        config = WorkerConfig(demo.home, find_model(demo.home.caches), rate_limit=rate_limit)
        client = create_app(config, read_store).test_client()
        return client, [answer for _ in range(100) if (answer := client.post("/v1/ads")).status_code == 429]

    assert not flooded(0)[1]
    client, (refused, *_) = flooded(1)
    assert (refused.headers["Retry-After"], refused.headers["Access-Control-Allow-Origin"]) == ("1", "*")
    assert client.post("/v1/ads", headers={"X-Forwarded-For": "203.0.113.9"}).status_code == 400
    assert [client.get(path).status_code for path in ("/healthz", "/v1/click/x")] == [200, 404]


def test_a_bad_limit_is_a_clear_error(cli):
    assert "ADSERVER_RATE_LIMIT" in cli("serve", status=2, ADSERVER_RATE_LIMIT="off")
