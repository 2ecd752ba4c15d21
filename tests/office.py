"""The console and the REST API in process, and people who use them. Nothing here fetches a URL."""

import io

from bs4 import BeautifulSoup
from flask.testing import FlaskClient

from adserver.accounts import api_keys, invitations
from adserver.advertising.background.uploads import run_next_job
from adserver.installation import Installation
from adserver.matching.models import find_model
from adserver.store.advertisers import add_advertiser
from adserver.web.app import create_app
from adserver.web.config import WorkerConfig

PASSWORD = "plum kettle harbour"
COFFEE_CSV = b"""id,title,description,url
grinder,Burr coffee grinder for espresso,Grinds beans evenly for a better shot,https://roast.example/grinder
beans,Fresh espresso beans,Roasted coffee for your espresso machine,https://roast.example/beans
broken,A row with no link,,
"""


class Visitor(FlaskClient):
    """Keeps cookies, as a browser does."""

    account = None
    api_key = ""

    def open(self, *arguments, **options):
        response = super().open(*arguments, **options | {"buffered": True})  # which frees its thread
        response.request.input_stream.close()  # a large body is a temporary file
        return response

    @property
    def base(self):
        return f"/console/advertisers/{self.account.advertiser_key}"

    def page(self, path):
        response = self.get(path, follow_redirects=True)
        assert response.status_code == 200, response.text
        return parsed(response)

    def submit(self, path, follow=True, **fields):
        token = self.page("/console/sign-in").select_one("[name=csrf_token]")["value"]
        return self.post(path, data={"csrf_token": token, **fields}, follow_redirects=follow)

    def sign_in(self, email, password=PASSWORD):
        return self.submit("/console/sign-in", email=email, password=password)

    def is_signed_in(self):
        return self.get("/console/account/").status_code == 200

    def upload(self, content, name="listings.csv", **fields):
        """Returns the import's page."""
        path = f"{self.base}/imports/"
        fields.setdefault("campaign", self.page(path).select_one("#campaign option")["value"])
        response = self.submit(path, follow=False, file=(io.BytesIO(content), name), **fields)
        assert response.status_code == 303, response.text
        return response.location

    def api(self, method, path, json=None, status=None, **options):
        headers = {"Authorization": f"Bearer {self.api_key}", **options.pop("headers", {})}
        body = {} if json is None else {"json": json}
        response = self.open(f"/api/v1{path}", method=method, headers=headers, **body, **options)
        assert response.status_code == status if status else response.status_code < 300, response.text
        return response.json if response.is_json and response.data else response.text

    def add_campaign(self, name="Coffee", **settings):
        return self.api(
            "POST", "/campaigns", {"name": name, "pricing": "cpc", "bid_micros": 500_000} | settings
        )["key"]

    def add_listing(self, campaign, title="Espresso beans", **fields):
        listing = {"title": title, "url": "https://roast.example/", **fields}
        return self.api("POST", "/listings", {"campaign_key": campaign, "listing": listing})["key"]


class Office(Installation):
    def __init__(self, home, read_store):
        super().__init__(home)
        self.read_store = read_store
        self.config = WorkerConfig(home, find_model(home.caches))
        self.app = self.another_worker()

    def another_worker(self, config=None):
        return create_app(config or self.config, self.read_store)

    def visitor(self, app=None):
        return Visitor(app or self.app, self.app.response_class)

    def invite(self, name, role="advertiser"):
        with self.database.writing() as connection:
            advertiser = add_advertiser(connection, name, False).key if role == "advertiser" else None
            return invitations.invite(connection, f"{name}@example.com", role, advertiser)

    def member(self, name, role="advertiser"):
        """Signed in, and with an API key."""
        link, visitor = self.invite(name, role), self.visitor()
        assert visitor.submit(f"/console/welcome/{link.token}", password=PASSWORD).status_code == 200
        with self.database.writing() as connection:
            visitor.api_key = api_keys.create_api_key(connection, link.account, f"Key of {name}")
        visitor.account = link.account
        return visitor

    def run_jobs(self):
        while run_next_job(self):
            pass


def parsed(response):
    return BeautifulSoup(response.text, "lxml")


def words(element):
    return " ".join(element.get_text(" ").split())


def form_values(form):
    """What a browser would send, untouched."""
    values = {}
    for field in form.select("input[name], textarea[name], select[name]"):
        if field.name == "select":
            values[field["name"]] = (field.select_one("[selected]") or field.option)["value"]
        elif field.get("type") != "checkbox" or field.has_attr("checked"):
            values[field["name"]] = field.get("value", field.get_text().removeprefix("\r").removeprefix("\n"))
    return values
