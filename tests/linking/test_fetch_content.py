"""Rubato as part of another project's build."""

import re
import shutil

from projects import EXAMPLES, SOURCE, build, on_ranks, succeed


def test_fetch_content_builds_only_the_libraries_and_imposes_no_flags(tmp_path):
    repository = tmp_path / "repository"
    for part in ("cmake", "include", "src"):
        shutil.copytree(SOURCE / part, repository / part)
    shutil.copy(SOURCE / "CMakeLists.txt", repository)
    git = ["git", "-C", repository, "-c", "user.name=test", "-c", "user.email=test@localhost"]
    for command in (["init", "-b", "main"], ["add", "."], ["commit", "--no-verify", "-m", "Copy"]):
        succeed(*git, *command)
    (tmp_path / "CMakeLists.txt").write_text(f"""
        cmake_minimum_required(VERSION 3.25)
        project(User C CXX)
        include(CTest)
        include(FetchContent)
        FetchContent_Declare(Rubato GIT_REPOSITORY file://{repository} GIT_TAG main)
        FetchContent_MakeAvailable(Rubato)
        add_executable(user {EXAMPLES}/gaussian_process.cpp)
        target_link_libraries(user PRIVATE Rubato::rubato)""")
    folder = tmp_path / "build"
    build(tmp_path, folder, "-DRUBATO_CUDA=OFF", "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON")
    on_ranks(folder / "user", ranks=2)
    assert "Total Tests: 0" in succeed("ctest", "--test-dir", folder, "-N").stdout
    assert "CMAKE_BUILD_TYPE:STRING=\n" in (folder / "CMakeCache.txt").read_text()
    command = re.search(
        r'"command": (.*user\.dir.*)', (folder / "compile_commands.json").read_text()
    )
    assert set(re.findall(r" (-[WOfm]\S*)", command[1])) == set()
