"""Files of each format, wherever they are written. The programs need no torch, which makes them quick."""

import gzip
import json
import sqlite3
import wave
from pathlib import Path

import h5py
import numpy as np
import pytest
from PIL import Image

from migrate.verify.compare.runs import compare_runs
from migrate.verify.running.process import Exit
from migrate.verify.running.runtime import Execution
from migrate.verify.running.trace import Trace
from tests.support.verifying import verify_edit, verify_pair

VALUES = np.random.RandomState(0).rand(12, 10)


def write_hdf5(path, values):
    with h5py.File(path, "w") as file:
        file["test/scores"], file["labels"] = values, np.array([b"cat", b"dog"])
        file.attrs["epoch"] = 3


def write_database(path, values):
    with sqlite3.connect(path) as database:
        database.execute("create table runs (name, score)")
        database.executemany("insert into runs values ('a', ?)", values.reshape(-1, 1).tolist())
    database.close()


def write_sound(path, values):
    with wave.open(str(path), "wb") as sound:
        sound.setparams((1, 2, 8000, 0, "NONE", ""))
        sound.writeframes((values * 30000).round().astype("<i2").tobytes())


def write_image(path, values):
    Image.fromarray((values * 200).round().astype("uint8")).save(path)


FORMATS = {
    "a.json[test][top1]": lambda path, values: path.write_text(json.dumps({"n": 3, "test": {"top1": values.sum()}})),
    "a.jsonl[1][loss]": lambda path, values: path.write_text(f'{{"loss": 1}}\n{{"loss": {values.sum()}}}\n'),
    "a.csv[loss]": lambda path, values: path.write_text(f"epoch,loss\r\n1,{values.sum()}"),
    "a.json.gz[0]": lambda path, values: path.write_bytes(gzip.compress(json.dumps([values.sum()]).encode())),
    "a.h5[test/scores]": write_hdf5,
    "a.npz[scores]": lambda path, values: np.savez(path, scores=values),
    "a.db[runs][score]": write_database,
    "a.wav[samples]": write_sound,
    "a.png": write_image,
    "a.bin, read as float32,": lambda path, values: values.astype("float32").tofile(path),
    "a.raw, read as float64,": lambda path, values: values.tofile(path),
}


def compared(home: Path, name: str, write, *contents, real=True):
    traces = []
    for number, content in enumerate(contents):
        root = home / str(number)
        root.mkdir(parents=True)
        write(root / name, content)
        traces.append(Trace(Execution(Exit(0, None, "", "", 0, 0), root, root, (name,))))
    return compare_runs(*traces[:2], real, *traces[2:]).total


@pytest.mark.parametrize("key", FORMATS)
def test_a_format_is_compared_within_rounding_and_its_key_is_named(tmp_path, key):
    name, write = key.split("[")[0].split(",")[0], FORMATS[key]
    rounded = compared(tmp_path / "rounded", name, write, VALUES, VALUES * (1 + 2e-7))
    assert (rounded.findings, rounded.doubts, rounded.agreed > 0) == ([], [], True)
    assert key in compared(tmp_path / "wrong", name, write, VALUES, VALUES * 0.9).first.difference.message


def test_json_is_compared_by_key_whatever_its_layout(tmp_path):
    texts = (
        '{"a": 1, "b": [2], "took": 0.1}',
        '{\n "took": 0.2,\n "b": [\n2],\n "a": 1}',
        '{"a": 1, "b": [2], "took": 4}',
    )
    assert not compared(tmp_path / "same", "a.json", Path.write_text, *texts).findings
    lost = compared(tmp_path / "lost", "a.json", Path.write_text, texts[0], '{"a": 1, "took": 0.1}', texts[2])
    assert lost.first.difference.message == "in a.json[b][0], the port writes nothing where the original writes '2'"


@pytest.mark.parametrize(("name", "why"), [("a.model", "format is not known"), ("a.png", "could not be read")])
def test_other_bytes_that_cannot_be_read_are_never_let_pass(tmp_path, name, why):
    contents = b"\0\1\2", b"\0\1\3"
    assert why in compared(tmp_path / "real", name, Path.write_bytes, *contents).doubts[0]
    assert compared(tmp_path / "exact", name, Path.write_bytes, *contents, real=False).findings
    assert compared(tmp_path / "varies", name, Path.write_bytes, *contents, b"\0\1\4", real=False).doubts


def test_raw_integers_are_not_taken_for_floats(tmp_path):
    labels = np.arange(64, dtype="int32") + 100_000
    tally = compared(tmp_path, "a.bin", lambda path, values: values.tofile(path), labels, labels + 1)
    assert tally.doubts and not tally.agreed


@pytest.mark.parametrize("target", ["'../out.txt'", "HOME + '/out.txt'", "tempfile.gettempdir() + '/out.txt'"])
@pytest.mark.parametrize("mode", "wa")
def test_a_file_outside_the_project_is_compared(tmp_path, target, mode):
    source = (
        f"import tempfile\nHOME = {str(tmp_path)!r}\nprint(1)\nprint(2, file=open({target}, '{mode}'), flush=True)\n"
    )
    assert verify_edit(tmp_path, source, "print(2", "print(1 + 1").verdict == "equivalent"
    wrong = verify_edit(tmp_path, source, "print(2", "print(3")
    assert wrong.verdict == "differs" and "out.txt" in wrong.reason


def test_a_cache_that_both_sides_share_leaves_the_verdict_open(tmp_path):
    source = f"import os\nprint(1)\nif not os.path.exists(p := '{tmp_path}/cache'): open(p, 'w').write('2')\n"
    found = verify_edit(tmp_path, source, "'2'", "'3'")
    assert found.verdict == "inconclusive" and f"{tmp_path}/cache" in found.reason


@pytest.mark.parametrize(("best", "verdict"), [("0.1 + 0.2", "equivalent"), ("0.4", "differs")])
def test_a_copy_of_a_saved_file_is_compared_by_what_was_saved(tmp_path, best, verdict):
    source = """
        import pickle, shutil
        for epoch, loss in enumerate([0.3, 0.4]):
            with open(f"{epoch}.pkl", "wb") as file:
                pickle.dump({"loss": loss}, file)
            if loss == 0.3:
                shutil.copy(f"{epoch}.pkl", "best.pkl")
    """
    port = source.replace("[0.3,", "[0.1 + 0.2,").replace("== 0.3", f"== {best}")
    found = verify_pair(tmp_path, source, port)
    assert found.verdict == verdict and (verdict == "equivalent" or "best.pkl[loss]" in found.reason)


@pytest.mark.parametrize(("epoch", "verdict"), [("1 + 2", "equivalent"), ("2", "differs")])
def test_a_folder_named_by_chance_hides_no_number(tmp_path, epoch, verdict):
    source = """
        import datetime, os, pickle, uuid
        folder = f"{datetime.datetime.now():%m%d-%H%M%S}/{uuid.uuid4()}"
        os.makedirs(folder)
        epoch = 3
        open(f"{folder}/loss_{epoch}.txt", "w").write("0.5")
        pickle.dump([1.5], open(f"{folder}/net_3.pkl", "wb"))
    """
    assert verify_edit(tmp_path, source, "= 3", f"= {epoch}", seeds=1).verdict == verdict


@pytest.mark.parametrize(("added", "verdict"), [("device='cpu'", "equivalent"), ("rate=0.5", "differs")])
def test_a_backup_of_the_sources_and_a_new_option_without_a_number_are_no_results(tmp_path, added, verdict):
    source = """
        import json, os, shutil
        os.mkdir("run")
        shutil.copyfile("main.py", "run/main.py")
        json.dump(dict(epochs=3), open("run/options.json", "w"))
    """
    found = verify_edit(tmp_path, source, "epochs=3", f"epochs=3, {added}", seeds=1)
    assert found.verdict == verdict
    assert "main.py" not in found.reason


def test_both_sides_get_the_same_pixels_of_a_jpeg(tmp_path):
    Image.fromarray((VALUES * 200).astype("uint8")).save(tmp_path / "a.jpg")
    source = f"""
        from PIL import Image, ImageFile
        native = ImageFile.ImageFile.load_end
        def another_decoder(image):
            native(image)
            image.im.putpixel((0, 0), 3)
        ImageFile.ImageFile.load_end = another_decoder
        print(sum(Image.open("{tmp_path}/a.jpg").tobytes()) + 0)
    """
    found = verify_edit(tmp_path, source, ", 3)", ", 5)")
    assert found.verdict == "equivalent" and "given the same ones" in found.notes[0]
    assert verify_edit(tmp_path, source, "+ 0", "+ 1").verdict == "differs"
