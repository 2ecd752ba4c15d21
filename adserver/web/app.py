"""The Flask application."""

import gc

from flask import Flask, Response
from sqlalchemy.exc import OperationalError
from werkzeug.exceptions import HTTPException

from adserver.delivery.offers import OfferSigner
from adserver.matching.index import IndexUnavailableError
from adserver.store.database import Database, cause_of
from adserver.store.settings import get_setting
from adserver.web.ads import ads_blueprint
from adserver.web.back_office import with_back_office
from adserver.web.bookkeeper import Bookkeeper
from adserver.web.classify import classify_blueprint
from adserver.web.config import WorkerConfig
from adserver.web.events import events_blueprint
from adserver.web.images import images_blueprint
from adserver.web.json_api import ApiError, api_error_response, http_error_response, json_response
from adserver.web.limits import with_rate_limit
from adserver.web.lookups import database_down
from adserver.web.metrics import with_metrics
from adserver.web.observer import Observer
from adserver.web.proxy import behind_proxies
from adserver.web.read_store import ReadStore
from adserver.web.tag import tag_blueprint

_KEY_PATIENCE_SECONDS = 0.05  # noting a key's use isn't worth waiting out an import
_OBSERVER_PATIENCE_SECONDS = 2
_OBJECTS_A_COLLECTION = 10_000  # a request leaves few cycles, and the caches need no looking over


def create_app(config: WorkerConfig, store: ReadStore) -> Flask:
    with store.database.reading() as connection:
        signer = OfferSigner(get_setting(connection, "signing_key"))

    app = Flask(__name__, static_folder=None)
    bookkeeper = app.extensions["bookkeeper"] = Bookkeeper(config.home.database)
    key_database = Database(config.home.database, _KEY_PATIENCE_SECONDS)
    observer = app.extensions["observer"] = Observer(
        store, Database(config.home.database, _OBSERVER_PATIENCE_SECONDS)
    )
    app.register_blueprint(
        ads_blueprint(store, key_database, signer, bookkeeper, observer, config.public_url)
    )
    app.register_blueprint(classify_blueprint(store, key_database))
    app.register_blueprint(events_blueprint(store, signer, bookkeeper, limit_bursts=config.rate_limit > 0))
    app.register_blueprint(images_blueprint(config.home.images))
    app.register_blueprint(tag_blueprint())
    app.register_error_handler(ApiError, api_error_response)
    app.register_error_handler(HTTPException, http_error_response)
    whole = with_back_office(with_rate_limit(app.wsgi_app, config.rate_limit), config, store)
    whole = behind_proxies(whole, config.trusted_proxies, config.country_header)
    app.wsgi_app = with_metrics(whole, store, config.trusted_proxies)  # type: ignore[method-assign, assignment]

    @app.errorhandler(IndexUnavailableError)
    def index_unavailable(error: IndexUnavailableError) -> Response:
        return api_error_response(ApiError(503, "device_failed", str(error)))

    @app.errorhandler(OperationalError)
    def database_failed(error: OperationalError) -> Response:
        app.logger.error("A request could not use the database: %s", cause_of(error))
        return api_error_response(database_down())

    @app.get("/healthz")
    def health() -> Response:
        matcher = store.matcher
        status = {"status": "ok", "device": matcher.device(), "listings": len(matcher.corpus)}
        notes = {"note": matcher.corpus.index.note}
        if encoder := store.gpu_encoder:
            notes |= {"encoder_device": encoder.probed_device(), "encoder_note": encoder.note}
        return json_response(status | {name: text for name, text in notes.items() if text})

    return app


def start_worker(config: WorkerConfig) -> Flask:
    store = ReadStore(config)
    return keep_running(create_app(config, store), store)


def keep_running(app: Flask, store: ReadStore) -> Flask:
    """Starts a worker's background threads."""
    gc.freeze()  # a full collection of all that was loaded would hold up requests for a tenth of a second
    gc.set_threshold(_OBJECTS_A_COLLECTION)
    store.keep_current()
    app.extensions["bookkeeper"].keep_flushing()
    app.extensions["observer"].keep_observing()
    return app
