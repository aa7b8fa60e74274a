"""taskscope sweep."""

import json
import signal

import pytest
from harness import BUILD, ROOT, TASKSCOPE
from launchers import OPEN_MPI

SCALING = BUILD / "tests/series/scaling"
PASSIVE = {"OMP_WAIT_POLICY": "passive"}


def sweep(shell, *words, expect=0, **settings):
    done = shell.taskscope("sweep", "--json", *words, **PASSIVE, **settings)
    assert done.returncode == expect, done.stderr
    return {**json.loads(done.stdout), "progress": done.stderr}


def test_the_kernel_that_inflates_is_named(shell):
    answer = sweep(shell, "--workers", "1,4", "--", SCALING, "inflating")
    one, four = answer["runs"]
    assert (one["workers"], four["workers"], len(four["repeats"])) == (1, 4, 3)
    assert four["efficiency"]["computation"] == pytest.approx(0.5, abs=0.12)
    assert sum(four["lost"].values()) == pytest.approx(four["wall_ns"] - one["wall_ns"] / 4, abs=2)
    (finding,) = answer["findings"]
    assert finding["id"] == "work-inflation"
    assert [k["slowdown"] for k in finding["kernels"]] == [pytest.approx(2.5, abs=0.6)]
    assert shell.ask("summary", four["trace"])["tasks"] == 32
    predicted = shell.ask("predict", answer["directory"], "--workers", 1)
    assert predicted["predicted_ns"] == pytest.approx(one["wall_ns"], rel=0.01)


def test_the_best_setting_is_named_and_repeats_take_turns(shell):
    answer = sweep(shell, "--workers", "1,4", "--vary", "MS=12,3", "--", SCALING, "even", "{MS}")
    assert (answer["best"]["settings"], answer["best"]["workers"], answer["findings"]) == ({"MS": "3"}, 4, [])
    assert len({line.split("] ")[1].split(":")[0] for line in answer["progress"].splitlines()[1:5]}) == 4


def test_the_text_has_a_plot_and_leaves_a_tie_open(shell):
    text = shell.taskscope("sweep", "--repeat", 1, "--vary", "UNUSED=a,b", "--", SCALING, "even", 20, **PASSIVE).stdout
    assert "█" in text and "The noise leaves the best setting open" in text


def test_values_are_arguments_and_variables_but_never_code(shell):
    values = ["a b", "$(touch x);", "../y", "{V}", "c,d", "a_b"]
    listed = ",".join(value.replace(",", "\\,") for value in values)
    script = 'printf "%s|%s\\n" "$1" "$V" >> seen'
    answer = sweep(shell, "--repeat", 1, "--vary", f"V={listed}", "-o", "s", "--", "sh", "-c", script, "sh", "<{V}>")
    assert (shell.directory / "seen").read_text().splitlines() == [f"<{value}>|{value}" for value in values]
    assert [run["settings"]["V"] for run in answer["runs"]] == values
    assert sorted(path.name for path in shell.directory.iterdir()) == ["s", "seen"]


def test_a_credential_stays_out_of_the_names_and_the_answer(shell):
    command = ["true", "--token=hunter4"]
    answer = sweep(shell, "--repeat", 1, "--vary", "API_KEY=hunter2,hunter3", "-o", "s", "--", *command)
    paths = (shell.directory / "s").rglob("*")
    stored = [str(path).encode() + (path.read_bytes() if path.is_file() else b"") for path in paths]
    assert len(answer["runs"]) == 2 and "hunter" not in json.dumps(answer) and b"hunter" not in b"".join(stored)


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_an_interrupted_sweep_goes_on(shell, how):
    words = ["--workers", "1,2", "--repeat", 2, "--", SCALING, "even", 20]
    running = shell.start(TASKSCOPE, "sweep", *words, **PASSIVE)
    assert any(line.startswith("[2/4]") for line in running.stderr)
    running.send_signal(how)
    assert running.wait() == -how
    answer = sweep(shell, *words)
    assert answer["progress"].count("from before") == 2 and [len(run["repeats"]) for run in answer["runs"]] == [2, 2]
    assert "from before" not in sweep(shell, *words)["progress"]


def test_a_directory_is_never_shared_with_another_sweep(shell):
    sweep(shell, "--repeat", 1, "-o", "s", "--", SCALING, "even", 1)
    for directory, cause in (("s", "a sweep of another command"), (".", "files that are no sweep")):
        done = shell.taskscope("sweep", "-o", directory, "--", SCALING, "even", 2, **PASSIVE)
        assert done.returncode == 1 and cause in done.stderr


def test_a_setting_that_fails_is_named_and_the_rest_goes_on(shell):
    answer = sweep(shell, "--vary", "N=0,2", "--", SCALING, "even", "{N}", expect=1)
    assert len(answer["runs"]) == 1 and "exited with 3: the size must be positive" in answer["failed"][0]["reason"]


def test_a_program_that_ignores_the_count_gets_a_warning(shell):
    answer = sweep(shell, "--workers", "1,3", "--repeat", 1, "--", "env", "OMP_NUM_THREADS=2", SCALING, "even", 1)
    assert "the run had 2 workers" in answer["warnings"][0]


def test_starpu_is_told_its_workers(shell):
    program = BUILD / "examples/suite/starpu_cholesky"
    answer = sweep(shell, "--workers", "1,2", "--repeat", 1, "--", program, STARPU_NOPENCL=0)
    assert [run["workers"] for run in answer["runs"]] == [1, 2]


@pytest.mark.parametrize(
    "options, launch", [(["--workers", "1,2"], ["{workers}", "{record}"]), (["--vary", "RANKS=1,2"], ["{RANKS}"])]
)
def test_the_ranks_of_a_job(shell, options, launch):
    lammps = ["lmp", "-in", ROOT / "tests/host/melt.lmp", "-log", "none"]
    answer = sweep(shell, *options, "--repeat", 1, "--", *OPEN_MPI, "-np", *launch, *lammps, OMP_NUM_THREADS=1)
    assert [run["workers"] for run in answer["runs"]] == [1, 2] and answer["runs"][1]["speedup"] != 1


@pytest.mark.parametrize(
    "words, status, cause",
    [
        ("--vary NB -- true", 2, "NAME=A,B"),
        ("--vary A=1,1 -- true", 2, "one value twice"),
        ("--vary A=1 --vary A=2 -- true", 2, "names A twice"),
        ("--workers 1-200 --repeat 100 -- true", 2, "at most 10,000 runs"),
        ("--workers 0 -- true", 2, "--workers"),
        ("--workers 1", 2, "needs a program"),
        ("-- ./absent", 127, "absent"),
    ],
)
def test_a_mistake_is_named_before_anything_is_made(shell, words, status, cause):
    done = shell.taskscope("sweep", *words.split())
    assert done.returncode == status and cause in done.stderr and list(shell.directory.iterdir()) == []
