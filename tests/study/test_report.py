"""Tests the contents of results.csv and report.html."""

import shutil
from pathlib import Path

import pytest
from harness import FOLDER, Page, calls, column, contents, numbers, runs_started, script, study

pytestmark = pytest.mark.usefixtures("stand_ins")

RUN = "run -o study --routine lu --strong -n 100 --repeats 1"


def test_efficiency_is_against_the_fewest_ranks_that_succeeded(figures):
    script(faults={"lu-p1-r1": "error"})
    study(f"{RUN} --ranks 1,2,4,8", code=3)
    page = Page()
    assert page.column("efficiency") == ["–", "100%", "80%", "64%"]
    assert page.column("notes") == ["failed", "", "", ""]
    assert page.groups == ["LU efficiency against 2 ranks"]
    assert len(page.figures) == 3
    assert all("failed" in figure for figure in page.figures)

    assert all(source.startswith("data:") for source in page.sources)
    assert "http" not in page.source
    assert "script" not in page.elements
    for hostile in ("<script>A</script>", "node<1>", "GPU & co", "9.9.9 <beta>"):
        assert hostile in page.text


def test_a_point_is_the_median_of_the_runs_that_succeeded():
    script(faults={"lu-p1-r1": "slow", "lu-p1-r2": "nan"})
    study(f"{RUN} --ranks 1 --repeats 4", code=3)
    [point] = Page().points
    assert (point["seconds"], point["GFLOP/s"], point["spread"]) == ("10.0", "100", "900%")
    assert point["notes"] == "1 of 4 failed"


def test_without_matplotlib_or_meters_the_page_says_what_is_missing():
    assert "matplotlib" in study(f"{RUN} --ranks 1")
    page = Page()
    assert "lack of matplotlib" in page.text
    assert "Energy was not measured" in page.text
    assert "joules" not in page.points[0]
    assert column("joules") == [""]


def test_power_modes_are_series_and_energy_is_never_a_partial_sum(figures):
    script(power=True, faults={"lu-race-p2-r1": "lost meter"})
    study(f"{RUN} --ranks 1,2 --power race,reclaim")
    assert column("joules") == ["50.0", "40.0", "", "80.0"]
    assert not any("--clocks" in call for call in calls("rubato"))
    page = Page()
    assert page.column("joules") == ["50.0", "–", "40.0", "80.0"]
    assert "LU, power reclaim" in page.figures[3]


def test_a_rank_that_sat_out_does_not_dilute_the_times():
    script(faults={"lu-p2-r1": "sat out"})
    study(f"{RUN} --ranks 2")
    assert numbers("update_seconds") == pytest.approx([0.6 * numbers("seconds")[0]])
    assert Page().column("idle") == ["15.0%"]
    assert column("notes") == ["only 1 of 2 ranks worked"]


def test_a_simulation_is_labelled_everywhere(figures):
    study(f"{RUN} --ranks 1,1024 --repeats 3 --launcher sim --machine 4xh100 --block 512")
    assert calls("mpirun") == []
    assert "--ranks 1024 --machine 4xh100 --blocks 512 --no-baseline" in calls("rubato-sim")[1]
    assert column("source") == ["simulated"] * 2
    assert column("residual") == [""] * 2
    assert numbers("gflops")[0] == 100
    page = Page()
    assert "<title>Simulated strong scaling" in page.source
    assert len(page.figures) == 4
    assert all("(simulated)" in part for part in page.figures + page.groups)
    assert "The links between nodes move 25 GB/s." in page.text
    assert not any("--type" in call for call in calls("rubato-sim"))


def test_a_simulation_takes_a_type():
    study(f"{RUN} --ranks 1 --launcher sim --machine 4xh100 --type z")
    assert "--type z" in calls("rubato-sim")[0]
    assert column("type") == ["z"]


def test_time_and_gpu_hours_are_in_the_table_and_each_figure_in_a_file(figures):
    study(f"{RUN} --ranks 1,2")
    assert numbers("gpu_hours") == pytest.approx([10 / 3600, 12.5 / 3600])
    page = Page()
    assert page.column("GPU-hours") == ["0.00278", "0.00347"]
    files = [FOLDER / "figures" / f"{name}.svg" for name in ("scaling", "time", "breakdown")]
    assert [file.read_text() for file in files] == page.figures
    assert "GPU-hours" in page.figures[1]


def test_two_studies_share_a_report_in_which_only_the_simulated_one_is_marked(figures):
    name = "<b>$\\x$"
    study(f"{RUN} --ranks 1,2")
    study(f"{RUN} --ranks 1,4 --launcher sim --machine 4xh100 -o {name}")
    before = contents()
    study(f"report study {name} -o both")
    page = Page(Path("both"))
    assert [group.split(" efficiency")[0] for group in page.groups] == [
        "LU, study",
        f"LU, {name} (simulated)",
    ]
    assert page.column("ranks") == ["1", "2", "1", "4"]
    assert "b" not in page.elements
    assert Path("both/figures/scaling.svg").read_text().count("(simulated)") == 1

    assert "give -o DIR" in study(f"report study {name}", code=2)
    assert "named twice" in study("report study ./study -o both", code=2)
    assert "holds a study" in study(f"report study {name} -o study", code=2)
    assert contents() == before


def test_an_edited_machine_file_is_a_different_plan():
    arguments = f"{RUN} --ranks 1 --launcher sim --machine machine.json"
    Path("machine.json").write_text("slow links")
    study(arguments)
    Path("machine.json").write_text("fast links")
    assert "different plan" in study(arguments, code=2)


def test_a_study_in_format_1_opens_and_resumes():
    shutil.copytree(Path(__file__).with_name("data") / "format-1", FOLDER)
    study("report study")
    assert column("status") == ["ok", "failed", "pending"]
    assert numbers("n") == [300] * 3
    assert float(column("gflops")[0]) > 0
    assert "1x1" in column("cause")[1]
    assert "OpenBLAS" in Page().text
    study(f"{RUN} -n 300 --ranks 1,2,4 --rubato-args --grid=1x1", code=3)
    assert column("status") == ["ok", "failed", "ok"]
    assert runs_started() == ["lu-p4-r1"]
