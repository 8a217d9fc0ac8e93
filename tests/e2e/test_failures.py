"""Wrong calls, bad files and failed writes."""

import re
import resource

from harness import EXAMPLE, RECORDING, SPANS, Case, run, unpacked


class WrongCallTest(Case):
    def test_a_command_is_needed(self) -> None:
        self.assertEqual(run().returncode, 2)
        self.assertIn("'forcast'", self.refuse(2, "forcast"))
        self.refuse(2, "help", "forcast")

    def test_bad_flags_are_refused_before_any_file_is_read(self) -> None:
        for flags in (["--cores", "none"], ["--cores"], ["--fast"], ["--goal", "p99"],
                      ["--cores", "0.5", "--limit-kind", "cpuset"], ["--traffic", "1000"],
                      ["--traff", "2"], ["--traff=2"]):
            with self.subTest(flags):
                self.refuse(2, "forecast", self.folder / "missing", "--json", *flags)


class BadInputTest(Case):
    def test_a_bad_file_is_named_and_nothing_is_written(self) -> None:
        cut_off = self.folder / "cut-off"
        cut_off.write_bytes(RECORDING.read_bytes()[:20000])
        report = self.folder / "report.html"
        for path in (self.folder / "missing", self.folder, cut_off, self.write("empty", ""),
                     self.write("prose", "This is no recording.\n")):
            with self.subTest(path.name):
                self.assertIn(str(path), self.refuse(1, "forecast", path, "--json", "-o", report))
                self.assertFalse(report.exists())

    def test_each_input_must_be_of_its_kind(self) -> None:
        self.refuse(1, "forecast", SPANS)
        self.refuse(1, "forecast", RECORDING, "--spans", RECORDING)

    def test_spans_from_another_time_are_refused_with_both_ranges(self) -> None:
        moved = re.sub(r'(?<=UnixNano":")\d+', lambda time: str(int(time[0]) + 86400 * 10**9),
                       unpacked(SPANS))
        message = self.refuse(1, "forecast", RECORDING, "--spans", self.write("spans", moved))
        self.assertEqual(len(set(re.findall(r"\d{4}-\d\d-\d\d", message))), 2)

    def test_what_is_asked_for_must_be_there(self) -> None:
        self.assertIn("999999", self.refuse(1, *EXAMPLE, "--pid", "999999"))
        self.assertIn("billing", self.refuse(1, *EXAMPLE, "--service", "billing"))


class OutputTest(Case):
    def test_an_input_is_never_replaced(self) -> None:
        recording = self.write("perf.txt", "precious")
        (self.folder / "link").symlink_to(recording)
        self.refuse(2, "forecast", recording, "-o", self.folder / "link")
        self.refuse(2, "forecast", RECORDING, "--spans", recording, "-o", recording)
        with recording.open() as stdin:
            self.refuse(2, "forecast", "-", "-o", recording, stdin=stdin)
        self.assertEqual(recording.read_text(), "precious")

    def test_a_write_that_fails_leaves_the_old_report(self) -> None:
        report = self.write("report.html", "old")
        self.refuse(1, *EXAMPLE, "--cores", "1", "-o", report,
                    preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096)))
        self.assertEqual(report.read_text(), "old")
        self.assertEqual(list(self.folder.iterdir()), [report])

    def test_a_bad_path_is_found_before_the_work(self) -> None:
        report = self.folder / "missing/report.html"
        self.assertIn(str(report), self.refuse(1, "forecast", "-", "-o", report))

    def test_a_full_stdout_is_a_failure(self) -> None:
        with open("/dev/full", "w") as full:
            self.refuse(1, "--version", stdout=full)
            self.refuse(1, *EXAMPLE, "--cores", "1", stdout=full)
            self.refuse(1, *EXAMPLE, "--cores", "1", "--json", stdout=full)
