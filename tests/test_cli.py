import gzip
import json
import os
import shutil
import subprocess
import sys

from adserver.matching.models import find_model

URL = "https://a.example/dogs"
CSV = "id,title,url\n1,Puppy crate,https://a.example/1\n2,,https://a.example/2\n3,Tax software,https://a.example/3\n"


def test_import_match_and_export(cli, tmp_path, puppy_file):
    (tmp_path / "ads.csv").write_text(CSV)
    report = cli("listings", "import", tmp_path / "ads.csv", "--advertiser", "Shop", "--json")
    assert report["accepted"] == 2
    assert report["errors"] == [{"line": 3, "reason": "title is missing", "id": "2"}]

    [ad] = cli("match", puppy_file, "--url", URL, "--json")["ads"]
    assert (ad["id"], ad["advertiser"]) == ("1", "Shop")
    assert "puppy" in ad["reasons"]["shared_words"] and "Pets" in ad["reasons"]["shared_topic"]
    assert "Puppy crate" in cli("match", puppy_file, "--url", URL)

    (tmp_path / "out.jsonl").write_text(cli("listings", "export", "--advertiser", "Shop"))
    assert "2 unchanged" in cli("listings", "import", tmp_path / "out.jsonl", "--advertiser", "Shop")
    assert "Known: Shop" in cli("listings", "export", "--advertiser", "Shpo", status=1)


def test_an_import_with_no_good_row_fails(cli, tmp_path):
    (tmp_path / "ads.csv").write_text("title,url\nPan,a.example\n")
    assert "line 2: url must start" in cli(
        "listings", "import", tmp_path / "ads.csv", "--advertiser", "A", status=1
    )


def test_an_empty_inventory_gives_no_ads_and_no_error(cli, puppy_file):
    result = cli("match", puppy_file, "--url", URL, "--json")
    assert (result["ads"], result["reason"]) == ([], "no_listings")


def test_summarize_prints_a_line_a_file(cli, puppy_file, tmp_path):
    (tmp_path / "p.html.gz").write_bytes(gzip.compress(puppy_file.read_bytes()))
    plain, packed = map(
        json.loads, cli("summarize", puppy_file, tmp_path / "p.html.gz", "--url", URL).splitlines()
    )
    assert plain == packed and plain["terms"][0] == "puppy"
    assert "must start with http" in cli("summarize", puppy_file, "--url", "a.example", status=1)


def test_sites_and_report(cli):
    site = cli("sites", "add", "a.example", "--json")
    assert site["hosts"] == ["a.example", "www.a.example"]
    assert cli("sites", "list", "--json") == [site]
    assert f'data-site="{site["id"]}"' in cli("sites", "add", "a.example")
    assert cli("report", "--json")["totals"].items() >= {"views": 0, "clicks": 0, "spend_micros": 0}.items()


def test_switching_taxonomy_and_back(cli, tmp_path, puppy_file):
    (tmp_path / "mine.txt").write_text("Animals > Dogs\nAnimals > Fish\nMoney > Tax\n")
    cli("taxonomy", "use", tmp_path / "mine.txt")
    assert cli("taxonomy", "show", "--depth", "1") == "Animals  (Animals)\nMoney  (Money)\n"
    assert cli("match", puppy_file, "--url", URL, "--json")["topics"][0]["name"] == "Dogs"
    cli("taxonomy", "use", "builtin")
    assert "(pets/dogs, IAB 425)" in cli("taxonomy")


def test_the_model_loads_from_a_folder(home, cli, tmp_path, puppy_file):
    folder, arguments = tmp_path / "model", ("match", puppy_file, "--url", URL)
    assert "has no onnx/model_quantized.onnx" in cli(*arguments, status=1, ADSERVER_MODEL_DIR=str(folder))
    (folder / "onnx").mkdir(parents=True)
    shutil.copy(find_model(tmp_path).graph, folder / "onnx")
    shutil.copy(find_model(tmp_path).tokenizer, folder)
    assert cli(*arguments, "--json", ADSERVER_MODEL_DIR=str(folder))["ads"]


def test_with_no_model_and_no_network_the_message_says_what_to_do(tmp_path, puppy_file):
    offline = {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(tmp_path / "hub"), "ADSERVER_MODEL_DIR": ""}
    result = subprocess.run(
        [sys.executable, "-m", "adserver", "match", puppy_file, "--url", URL],
        env=os.environ | offline | {"ADSERVER_HOME": str(tmp_path)},
        capture_output=True,
        text=True,
    )
    assert result.returncode == 1 and "set ADSERVER_MODEL_DIR" in result.stderr
    assert "Traceback" not in result.stderr
