import shutil

import pytest

from tests.support import processes


def test_a_wheel_built_from_the_sdist_verifies_its_own_perft_data(tmp_path):
    pytest.importorskip("build")
    pytest.importorskip("hatchling")
    processes.python("-m", "build", "--no-isolation", "--outdir", tmp_path)
    site = tmp_path / "site"
    shutil.unpack_archive(next(tmp_path.glob("*.whl")), site, "zip")
    assert sorted(path.name.split("-")[0] for path in site.iterdir()) == ["fastgen", "fastgen"]
    assert (site / "fastgen" / "py.typed").exists()
    options = {"env": {"PYTHONPATH": site}, "cwd": tmp_path}
    program = "from fastgen.checking.suite import bundled_suites; print(bundled_suites()[0])"
    assert processes.python("-c", program, **options).startswith(str(site / "fastgen" / "perft_data"))
    assert " 0 wrong" in processes.python("-m", "fastgen", "verify", "--max-nodes", 10_000, **options)


@pytest.mark.slow
def test_a_prebuilt_wheel_never_compiles(tmp_path):
    pytest.importorskip("build")
    pytest.importorskip("hatchling")
    processes.python(
        "-m", "build", "--no-isolation", "--wheel", "--outdir", tmp_path, env={"FASTGEN_PREBUILD": "native"}
    )
    (wheel,) = tmp_path.glob("*.whl")
    assert not wheel.name.endswith("-any.whl")
    shutil.unpack_archive(wheel, tmp_path / "site", "zip")
    options = {"env": {"PYTHONPATH": tmp_path / "site", "FASTGEN_CACHE_DIR": wheel}, "cwd": tmp_path}
    for arguments, output in ((["warmup"], "prebuilt"), (["verify", "--max-nodes", 10**6], " 0 wrong")):
        result = processes.fastgen(*arguments, **options)
        assert output in result.stdout
        assert "Compiling" not in result.stderr
