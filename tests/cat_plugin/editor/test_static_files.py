import mimetypes

from flask import Flask

from cat_plugin.editor import blueprint


def test_scripts_keep_their_type_where_the_system_calls_them_plain_text(monkeypatch):
    mimetypes.init()
    monkeypatch.setitem(mimetypes.types_map, ".js", "text/plain")
    assert mimetypes.guess_type("main.js")[0] == "text/plain"
    (app := Flask(__name__)).register_blueprint(blueprint)
    with app.test_client().get("/editor/main.js") as response:
        assert response.mimetype == "text/javascript"
