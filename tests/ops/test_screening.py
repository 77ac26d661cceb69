"""What screening makes of real dumps, and of those with one value changed."""

import re
from dataclasses import asdict

import pytest
from helpers import shared
from test_hosts import DCGM, DMESG

from superspine import InputError
from superspine.ops.hosts.audit import audit_hosts
from superspine.ops.hosts.hosts import Places, read_hosts


def real(name):
    return shared(f"data/hosts/{name}").read_text()


def audited(path, sheet=None, strict=False):
    return audit_hosts([path], [], Places(None, sheet), None, None, strict)


def audit_of(folder, **texts):
    for host, text in texts.items():
        (folder / f"{host}.txt").write_text(text)
    return audited(folder)


def changed(text, key, value, start=""):
    """The first value of that key after `start`, in the text form or in XML."""
    at = text.index(start)
    rest, count = re.subn(rf"( {key} +: |<{key}>)[^<\n]*", rf"\g<1>{value}", text[at:], count=1)
    assert count
    return text[:at] + rest


def with_cell(text, column, value):
    heading, row = (line.split(", ") for line in text.splitlines())
    row[heading.index(column)] = value
    return f"{', '.join(heading)}\n{', '.join(row)}\n"


@pytest.mark.parametrize(
    ("folder", "exclude", "reason"),
    [
        ("power-brake/hosts", "n3", "is slowed by its power brake"),
        ("csv-heading/hosts", "n3", "uncorrectable memory errors (5)"),
        ("csv-heading/csv-only", "n3", "uncorrectable memory errors (5)"),
        ("driver-610/hosts", "", ""),
        ("driver-610/table", "", ""),
        ("mlxconfig-ro/star-ro", "n3", "ConnectX7 PCI_WR_ORDERING is per_mkey(0)"),
        ("mlxconfig-ro/plain-ro", "n3", "ConnectX7 PF_LOG_BAR_SIZE is 6"),
        ("nvlink-unused/hosts", "", ""),
    ],
)
def test_known_faults(folder, exclude, reason):
    result = audited(shared(f"faults/{folder}"))
    assert result.exclude == exclude
    assert all(len(own) == 1 and reason in own[0] for own in result.reasons.values())
    assert not any("skipped" in finding.message for finding in result.findings)


def test_every_real_dump_is_read_whole():
    paths = [path for path in shared("data/hosts").iterdir() if "LICENSE" not in path.name]
    hosts = read_hosts(paths)
    assert len(hosts) == 5
    assert not [dump.skipped for dump in hosts.values() if dump.skipped]
    result = audited(shared("data/hosts"))
    assert result.not_checked["h100-590"] == ["it has 1 GPU, and its peers 8"]
    assert result.reasons == {
        "a10-535-remap-pending": [
            "GPU 00000000:07:00.0 has an HBM row remap that waits for a reset"
        ],
        "h100x8-535-one-throttled": [
            "GPU 00000000:75:00.0 is slowed by its power brake",
            "GPU 00000000:75:00.0 is slowed by heat",
        ],
    }
    # One has no ECC, and the other's XML shows one GPU of eight.
    assert "memory errors" in result.not_checked["rtx2080-610"][0]
    assert "throttling" in result.not_checked["a100"][0]


@pytest.mark.parametrize(("host", "least_shared"), [("h100-590", 8), ("rtx2080-610", 5)])
def test_the_forms_of_one_host_agree(tmp_path, host, least_shared):
    forms = [real(f"{host}.{form}.txt") for form in ("apps", "csv", "apps", "table", "q", "apps")]
    (tmp_path / "n1.txt").write_text("".join(forms))
    dump = read_hosts([tmp_path])["n1"]
    assert not dump.skipped
    *others, text = (asdict(gpu) for report in dump.reports for gpu in report.gpus)
    assert len(others) == 2
    for other in others:
        both = [key for key in text if key != "unread" and None not in (text[key], other[key])]
        assert len(both) >= least_shared
        assert {key: other[key] for key in both} == {key: text[key] for key in both}
    times = [report.printed_at for report in dump.reports]
    assert max(times) - min(times) < 5


@pytest.mark.parametrize(
    ("key", "value", "start", "fault"),
    [
        ("HW Power Brake Slowdown", "Active", "", "power brake"),
        ("HW Thermal Slowdown", "Active", "", "heat"),
        ("SW Thermal Slowdown", "Active", "", "heat"),
        ("HW Slowdown", "Active", "", "its hardware"),
        ("GPU Recovery Action", "Reset", "", "asks for a reset"),
        ("GPU Recovery Action", "Drain P2P", "", "asks for a reset"),
        ("Fan Speed", "GPU requires reset", "", "asks for a reset"),
        ("Channel Repair Pending", "Yes", "", "repair"),
        ("TPC Repair Pending", "Yes", "", "repair"),
        ("Unrepairable Memory", "Yes", "", "cannot be repaired"),
        ("SRAM Uncorrectable SEC-DED", "1", "", "uncorrectable"),
        ("DRAM Correctable", "10001", "", "assumed limit"),
        ("SRAM Threshold Exceeded", "Yes", "", "SRAM"),
        ("Remapping Failure Occurred", "Yes", "", "failed HBM row remap"),
        ("Summary", "Unhealthy", "", "fabric"),
        ("SW Power Cap", "Active", "", None),
        ("DRAM Uncorrectable", "3", "Aggregate", None),
        ("SW Thermal Slowdown", "90 us", "Counters", None),
    ],
)
def test_one_value_of_the_text_form(tmp_path, key, value, start, fault):
    result = audit_of(tmp_path, n1=changed(real("h100-590.q.txt"), key, value, start))
    assert result.passed == ([] if fault else ["n1"])
    assert fault is None or fault in result.reasons["n1"][0]


@pytest.mark.parametrize(
    ("key", "value", "fault"),
    [
        ("clocks_event_reason_hw_power_brake_slowdown", "Active", "power brake"),
        ("clocks_event_reason_sw_thermal_slowdown", "Active", "heat"),
        ("reset_required", "Yes", "asks for a reset"),
        ("drain_and_reset_recommended", "Yes", "asks for a reset"),
        ("dram_uncorrectable", "2", "uncorrectable memory errors (2)"),
        ("pending_retirement", "Yes", "retired"),
    ],
)
@pytest.mark.parametrize("word", ["event", "throttle"])
def test_one_value_of_the_xml_of_new_and_old_drivers(tmp_path, key, value, fault, word):
    text = changed(real("a100.q-x.xml"), key, value).replace("clocks_event", f"clocks_{word}")
    (reason,) = audit_of(tmp_path, n1=text).reasons["n1"]
    assert fault in reason


@pytest.mark.parametrize(
    ("column", "value", "fault"),
    [
        ("clocks_event_reasons.active", "0x0000000000000088", "power brake"),
        ("clocks_event_reasons.hw_thermal_slowdown", "Active", "heat"),
        ("gpu_recovery_action", "Reboot", "asks for a reset"),
        ("ecc.errors.uncorrected.volatile.dram", "4", "errors (4)"),
        ("remapped_rows.pending", "Yes", "remap"),
        ("pstate", "[GPU is lost]", "errors in place"),
    ],
)
def test_one_value_of_the_csv(tmp_path, column, value, fault):
    text = with_cell(real("h100-590.csv.txt"), column, value)
    (reason,) = audit_of(tmp_path, n1=text).reasons["n1"]
    assert fault in reason


HEADING = (
    "index, ecc.errors.uncorrected.volatile.total, retired_pages.pending, "
    "clocks_throttle_reasons.hw_slowdown"
)
GOOD_ROW, SICK_ROW = "0, 0, No, Not Active", "1, 5, No, Not Active"


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text,
        lambda text: text.replace("\n", "\n \n"),
        lambda text: text.replace(", ", ";").replace("index", "Index"),
        lambda text: text.replace(", ", "\t"),
        lambda text: text.replace("\n", ",\n"),
        lambda text: re.sub(r"(\w[^,\n]*)", r'"\1"', text),
    ],
)
def test_a_csv_as_spreadsheets_save_it(tmp_path, saved):
    result = audit_of(tmp_path, n1=saved(f"{HEADING}\n{GOOD_ROW}\n{SICK_ROW}\n"))
    assert result.reasons == {"n1": ["GPU 1 has uncorrectable memory errors (5)"]}


def test_the_help_of_nvidia_smi_is_no_table(tmp_path):
    text = '    PIDS, GSP_FIRMWARE_VERSION,\n    POWER, ECC.\n"retired_pages.pending"\nYes\n'
    assert audit_of(tmp_path, n1=text + real("h100-590.q.txt")).passed == ["n1"]


@pytest.mark.parametrize("between", ["Connection reset", "2, 0, No, Not Active, more", "2, 0"])
def test_a_csv_that_is_torn_is_no_pass(tmp_path, between):
    assert audit_of(tmp_path, n1=f"{HEADING}\n{GOOD_ROW}\n").passed == ["n1"]
    assert not audit_of(tmp_path, n1=f"{HEADING}\n{GOOD_ROW}\n{between}\n{SICK_ROW}\n").passed
    with pytest.raises(InputError, match=r"n1.txt:3: .*cut short"):
        audit_of(tmp_path, n1=f"{HEADING}\n{GOOD_ROW}\n1, 5")


@pytest.mark.parametrize(
    "key", ["DRAM Uncorrectable", "HW Power Brake Slowdown", "GPU Recovery Action"]
)
def test_a_value_that_is_not_understood_is_no_pass(tmp_path, key):
    result = audit_of(tmp_path, n1=changed(real("h100-590.q.txt"), key, "Unknown Error"))
    assert (result.passed, result.exclude) == ([], "")
    assert f"{key} is 'Unknown Error'" in result.not_checked["n1"][-1]


@pytest.mark.parametrize("name", ["h100x8-535-one-throttled.q.txt", "a10-535-remap-pending.q.txt"])
def test_a_sick_host_passes_at_no_length(tmp_path, name):
    text = real(name)
    for length in range(1, len(text), len(text) // 97):
        try:
            assert not audit_of(tmp_path, n1=text[:length]).passed
        except InputError as error:
            assert re.search("cut short|not the output|empty", str(error))


def test_what_was_skipped_is_named(tmp_path):
    good = real("h100-590.q.txt")
    (tmp_path / "dumps").mkdir()
    lines = [f"m1: {line}\n" for line in good.splitlines()] + ["m2: Segmentation fault\n"]
    (tmp_path / "dumps/all.txt").write_text("".join(lines))
    audit_of(tmp_path / "dumps", n1=good + DMESG, n2=DMESG + "new tool\nmore\n" + good, n3="oops")
    (tmp_path / "places.csv").write_text("host,fabric\nn1,a\nn2,a\nn4,a\nm1,a\n")
    result = audited(tmp_path / "dumps", tmp_path / "places.csv")
    assert (result.passed, result.exclude) == (["n1", "n2"], "")
    assert list(result.not_checked) == ["m1", "m2", "n3", "n4"]
    assert result.not_checked["m1"] == ["no evidence on the kernel's log"], "as its peers gave it"
    assert result.skipped["the kernel's log"] == ["m1", "m2", "n3"]
    skipped = [own for own in result.findings if own.message.startswith("skipped")]
    assert [(own.severity, own.file.rpartition("/")[2], own.line) for own in skipped] == [
        ("error", "all.txt", len(lines)),
        ("error", "n3.txt", 1),
        ("warning", "n2.txt", 2),
    ]
    strict = audited(tmp_path / "dumps", tmp_path / "places.csv", strict=True)
    assert strict.exclude == "m[1-2],n[3-4]"


def test_peers_decide_which_nvlinks_are_in_use(tmp_path):
    whole = real("a100.nvlink-s.txt")
    short = whole.replace("Link 3: 25 GB/s", "Link 3: <inactive>", 1)
    fault = ["GPU 0 has 11 NVLinks up, where its peers have 12"]
    assert audit_of(tmp_path, n1=short).reasons == {"n1": fault}, "by its own other GPUs"
    assert audit_of(tmp_path, n2=whole).reasons == {"n1": fault}
    spare = whole.replace("Link 3: 25 GB/s", "Link 3: <inactive>")
    assert audit_of(tmp_path, n1=spare, n2=spare).reasons == {}
    assert "no peer" in audited(tmp_path / "n1.txt").not_checked["n1"][-1]


@pytest.mark.parametrize(
    ("line", "verdict"),
    [
        ("[ 81.5] NVRM: Xid (PCI:0000:9b:00): 79, pid=1, GPU has fallen off the bus.", "fails"),
        ("[Sun Feb 23 16:24:18 2025] NVRM: Xid (PCI:0000:9b:00): 119, pid=2, Timeout", "fails"),
        ("Feb  3 16:24:18 n1 kernel: NVRM: Xid (0000:03:00): 48, An uncorrectable", "fails"),
        ("NVRM: Xid (PCI:0000:9b:00): 95, Uncontained", "fails"),
        ("[ 1.0] NVRM: Xid (PCI:0018:01:00): 149, NETIR_LINK_EVT Fatal XC0 i0 Link 08", "fails"),
        ("[ 1.0] NVRM: Xid (PCI:0018:01:00): 145, RLW_RX Nonfatal XC0 i0 Link 08", "passes"),
        ("[ 1.0] NVRM: Xid (PCI:0000:9b:00): 154, from 0x0 (None) to 0x1 (Reset)", "fails"),
        ("[ 1.0] nvidia-nvswitch3: SXid (PCI:0000:05:00.0): 20034, Fatal, Link 30", "fails"),
        ("[ 1.0] nvidia-nvswitch3: SXid (PCI:0000:05:00.0): 12028, Non-fatal, Link 3", "passes"),
        ("[ 81.5] NVRM: Xid (PCI:0000:9b:00): 13, Graphics Exception", "passes"),
        ("[ 1.0] NVRM: GPU 0000:9b:00.0: RmInitAdapter failed! (0x62:0x40:2028)", "fails"),
        ("-- No entries --", "passes"),
        ("[ 81.5] NVRM: Xid (PCI:0000:9b:00): 999, new", "unknown"),
    ],
)
@pytest.mark.parametrize("prefix", ["", "n1: "])
def test_xid_lines(tmp_path, line, verdict, prefix):
    lines = [line, *real("h100-590.q.txt").splitlines()]
    result = audit_of(tmp_path, n1="".join(f"{prefix}{own}\n" for own in lines))
    lists = {"fails": result.reasons, "passes": result.passed, "unknown": result.not_checked}
    assert [name for name, hosts in lists.items() if "n1" in hosts] == [verdict]
    assert result.hosts == 1


def test_dcgm_metrics_of_many_hosts_in_one_file(tmp_path):
    values = {
        "n2": ("XID_ERRORS", 79),
        "n3": ("ECC_DBE_VOL_TOTAL", 1),
        "n4": ("CLOCKS_EVENT_REASONS", 0x88),
        "n5": ("ECC_DBE_VOL_TOTAL", 9223372036854775794),
        "n6": ("XID_ERRORS", 31),
    }
    text = DCGM
    for host, (metric, value) in values.items():
        text += re.sub(rf"({metric}{{.*}}) \d+", rf"\1 {value}", DCGM).replace("n1", host)
    result = audit_of(tmp_path, scrape=text)
    assert (result.passed, result.exclude) == (["n1", "n6"], "n[2-4]")
    assert result.not_checked == {"n5": ["no evidence on memory errors"]}


XID = "[ 81.5] NVRM: Xid (PCI:0000:9b:00): 79, pid=1, GPU has fallen off the bus.\n"
SYSLOG = "Feb  3 16:24:18 {} kernel: {}"
SICK_DCGM = re.sub(r"(DBE.*}) 0", r"\1 4", DCGM).replace("n1", "n2")


@pytest.mark.parametrize(
    ("file", "text"),
    [
        ("n2_journalctl.txt", XID),
        ("n2-whatever.txt", XID),
        ("dmesg-n2.txt", XID),
        ("dmesg/n2.txt", XID),
        ("n2/anything", XID),
        ("kern.log", SYSLOG.format("n2", XID)),
        ("all.log", SYSLOG.format("n1", DMESG) + SYSLOG.format("n2", XID)),
        ("n2/kern.log", SYSLOG.format("localhost", XID)),
        ("n2-exporter.prom", SICK_DCGM),
        ("n2.prom", SICK_DCGM.replace("n2", "dcgm-exporter-x7")),
        ("n2.prom", SICK_DCGM + DCGM.replace("n1", "n2")),
        ("dcgm/metrics.txt", DCGM + "up 1\n" + SICK_DCGM + DCGM.replace("n1", "n3")),
        ("n2.out", "bash: nvidia-smi: command not found\n"),
        ("n2.out", "sudo: nvidia-smi: command not found\n"),
        ("all.txt", "pdsh@admin: n2: command timeout\n"),
        ("all.txt", "clush: n2: exited with exit code 124\n"),
    ],
)
def test_a_fault_goes_to_its_own_host(tmp_path, file, text):
    (tmp_path / file).parent.mkdir(exist_ok=True)
    (tmp_path / file).write_text(text)
    good = real("h100-590.q.txt") + DMESG
    result = audit_of(tmp_path, n1=good, n2=good, n3=good)
    assert (result.exclude, result.passed, result.hosts) == ("n2", ["n1", "n3"], 3)


def test_names_that_only_look_like_a_tool_and_a_log_with_no_xid(tmp_path):
    hosts = dict.fromkeys(["nvidia-h100-01", "nvidia-h100-02"], real("h100-590.q.txt"))
    assert audit_of(tmp_path, **hosts, **{"nvidia-h100-01.xid": ""}).passed == list(hosts)


def test_part_of_the_evidence_is_no_pass(tmp_path):
    whole = real("h100-590.q.txt")
    heading = "ecc.errors.uncorrected.volatile.l1_cache, remapped_rows.pending, "
    heading += "clocks_event_reasons.hw_power_brake_slowdown"
    result = audit_of(tmp_path, n1=whole.partition("    Fabric\n")[0])
    assert result.not_checked == {"n1": ["its `nvidia-smi -q` ends early"]}
    result = audit_of(tmp_path, n1=f"{heading}\n0, No, Not Active\n")
    assert result.not_checked == {"n1": ["no evidence on memory errors, repairs, throttling"]}
