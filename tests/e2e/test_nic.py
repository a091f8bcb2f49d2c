"""NICs recorded live: veth pairs in a namespace of our own, pretended drivers, and DPDK ports."""

import contextlib
import json
import os
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from dpdk import needs_dpdk, pmd_command, run_folder
from guest import X86_64
from harness import (NOBODY, WHYSTALL, findings, needs_btf, needs_root, program, report, running,
                     unavailable, wait_until, whystall)
from pytest import approx

QUIET = ("-F", 0, "--topdown", 0)
FRAMES = 3000
SEND = """
import socket, sys
with socket.socket(socket.AF_PACKET, socket.SOCK_RAW) as out:
    out.bind((sys.argv[1], 0))
    for _ in range(int(sys.argv[2])):
        try:
            out.send(bytes(12) + b"\\x88\\xb5" + bytes(int(sys.argv[3]) - 14))
        except OSError:
            pass
"""


def send(interface, frames=FRAMES, size=60):
    return [sys.executable, "-Sc", SEND, interface, str(frames), str(size)]


def pair(one, other):
    """Shell commands for a veth pair that is up and sends nothing of its own."""
    steps = [f"ip link add name {one} type veth peer name {other}"]
    return "; ".join(steps + [f"ip link set dev {end} addrgenmode none up" for end in (one, other)])


class Namespace:
    def __init__(self, pid):
        self.pid = pid
        self.enter = ["nsenter", "-t", str(pid), "-n"]

    def sh(self, script):
        return subprocess.check_output([*self.enter, "sh", "-ec", script], text=True)


def new_namespace():
    with running("unshare", "-n", "sh", "-c", "echo; exec cat", stdout=subprocess.PIPE) as holder:
        holder.stdout.readline()
        yield Namespace(holder.pid)


net = pytest.fixture(new_namespace, name="net")
other_net = pytest.fixture(new_namespace, name="other_net")


@needs_root
@needs_btf
def test_veth_in_another_namespace_counts_what_the_driver_does(record, net):
    net.sh(pair("tx", "rx"))
    result = record(*QUIET, "--nic", f"{net.pid}/tx", "--nic", f"{net.pid}/rx", "--",
                    *net.enter, *send("tx"))
    sender, receiver = result["nics"]
    [link] = json.loads(net.sh("ip -j -s link show dev rx"))
    assert receiver["packets"]["delivered"] == link["stats64"]["rx"]["packets"] == FRAMES
    assert receiver["packets"]["offered"] == sender["packets"]["sent"] == FRAMES
    assert receiver["delivered_pps"] == approx(FRAMES / receiver["measured_s"])
    assert (receiver["driver"], receiver["rx_frame_bytes"]) == ("veth", 64)
    assert "port_drop_pps" not in receiver and "rx_wire_pct" not in receiver


@needs_root
@needs_btf
def test_what_a_veth_refuses_is_read_from_its_other_end(record, net, other_net):
    net.sh(f"ip link add name tx type veth peer name rx mtu 100 netns {other_net.pid}")
    net.sh("ip link set dev tx up")
    other_net.sh("ip link set dev rx up")
    [nic] = record(*QUIET, "--nic", f"{other_net.pid}/rx", "--",
                   *net.enter, *send("tx", 50, size=1000))["nics"]
    assert nic["packets"]["ring_drops"] == 50


@needs_root
@needs_btf
def test_a_name_is_looked_up_where_the_process_is(record, net):
    net.sh(pair("tx", "rx"))
    result = record(*QUIET, "-d", 0.1, "--nic", "rx", "--nic", "typo", "-p", net.pid)
    assert [nic["name"] for nic in result["nics"]] == ["rx"]
    assert unavailable(result)["the counters of typo"]["remedy"] == "it has lo, rx, tx"


@needs_root
@needs_btf
def test_a_user_may_watch_a_nic_beside_root_s_process(unprivileged, net):
    net.sh(pair("tx", "rx"))
    command = ["setpriv", f"--reuid={NOBODY}", unprivileged.binary, "record", "-o", "run.why",
               *QUIET, "-d", 0.1, "--nic", "rx", "-p", net.pid]
    whystall(*net.enter[1:], *command, binary="nsenter", cwd=unprivileged.folder)
    assert [nic["name"] for nic in report(unprivileged.folder / "run.why")["nics"]] == ["rx"]
    whystall("-n", *command, binary="unshare", cwd=unprivileged.folder)
    missing = unavailable(report(unprivileged.folder / "run.why"))["the counters of rx"]
    assert "cannot enter the network namespace" in missing["why"]


@needs_root
@needs_btf
def test_a_named_namespace(recording):
    script = f"""mount -t tmpfs none /run; ip netns add blue
                 ip netns exec blue sh -c '{pair("tx", "rx")}'; exec "$@" """
    whystall("-mn", "sh", "-ec", script, "sh", WHYSTALL, "record", "-o", recording, *QUIET,
             "--nic", "blue/rx", "--", "ip", "netns", "exec", "blue", *send("tx"), binary="unshare")
    assert report(recording)["nics"][0]["packets"]["delivered"] == FRAMES


@needs_root
@needs_btf
@pytest.mark.lengthy
def test_a_nic_may_come_late_in_a_new_namespace_and_vanish(record, recording):
    script = f"""counted() {{
                     until '{WHYSTALL}' report --json '{recording}' | grep -q '"delivered": '$1
                     do sleep 0.05; done
                 }}
                 {pair("tx", "late")}; counted 0; "$@"; counted {FRAMES}; ip link del dev tx"""
    result = record(*QUIET, "-d", 20, "--nic", "late", "--", "unshare", "-n", "sh", "-ec", script,
                    "sh", *send("tx"))
    assert result["nics"][0]["packets"]["delivered"] == FRAMES
    assert "removed or renamed" in unavailable(result)["the counters of late"]["why"]


@pytest.mark.parametrize("name, message", [
    ("0000:3b:00.0", "a DPDK program's ports need no --nic"),
    ("a-name-that-is-too-long", "--nic takes IFACE, NAMESPACE/IFACE or PID/IFACE"),
    ("whystall-none/eth0", "`ip netns` lists the named ones"),
])
def test_a_wrong_name_is_refused(recording, name, message):
    result = whystall("record", "-o", recording, "--nic", name, "--", "true", status=125)
    assert message in result.stderr
    assert not recording.exists()


def pretending(driver, counters, **settings):
    """The environment in which tests/programs/nic/driver.c answers for the interface "fake"."""
    return {
        **os.environ,
        "LD_PRELOAD": str(program("nic/driver.so")),
        "ASAN_OPTIONS": os.environ.get("ASAN_OPTIONS", "") + ":verify_asan_link_order=0",
        "FAKE_DRIVER": driver,
        "FAKE_COUNTERS": "\n".join(counters),
        **{f"FAKE_{name.upper()}": str(value) for name, value in settings.items()},
    }


@pytest.fixture
def pretend(record, net):
    net.sh(pair("fake", "peer"))

    def run(driver, counters, seconds=0.3, **settings):
        return record(*QUIET, "-d", seconds, "--nic", "fake", "-p", net.pid,
                      env=pretending(driver, counters, **settings))

    return run


def account(nic):
    """Shares of what was offered, which a late reading does not disturb as it would rates."""
    parts = ("port_drop", "ring_drop", "merged_drop", "delivered")
    return [nic[key] / nic["offered_pps"] if (key := f"{part}_pps") in nic else None
            for part in parts]


@needs_root
@needs_btf
@pytest.mark.lengthy
def test_mlx5_is_accounted_for_with_its_set_up(pretend, recording):
    result = pretend("mlx5_core", [
        *(f"tx{queue}_nop/1" for queue in range(300)),
        "rx_packets_phy/100e6", "rx_bytes_phy/6400e6", "rx_discards_phy/12e6",
        "rx_out_of_buffer/8e6", "rx_packets/10e6", "rx_xdp_drop/70e6",
        "rx0_packets/10e6", "rx0_xdp_drop/50e6", "rx1_xdp_drop/20e6", "rx2_packets/0",
        "rx3_packets/0", "rx4_packets/0", "tx_pause_ctrl_phy/5e3", "outbound_pci_stalled_wr=37",
    ])
    [nic] = result["nics"]
    assert account(nic) == approx([0.12, 0.08, None, 0.8], rel=1e-4) and nic["balanced"]
    assert nic["offered_pps"] == approx(100e6, rel=0.1)
    assert nic["rx_wire_pct"] == approx(67.2 * nic["offered_pps"] / 100e6, rel=1e-4)
    assert nic["pauses_sent_per_s"] == approx(5e3, rel=0.1)
    assert {round(each["pcie_write_stall_pct"]) for each in [nic, *nic["intervals"]]} == {37}
    assert [queue["queue"] for queue in nic["queues"]] == [0, 1, 2, 3]
    assert "queue 0 gets 75.0%" in findings(result)["queue-imbalance"]["summary"]
    assert nic["address"] == "7fff:fe:1f.7"
    assert nic["setup"] == {
        "firmware": "16.35.1", "speed_bits_per_s": 100e9, "mtu": 1500, "rx_ring": 1024,
        "rx_ring_max": 8192, "tx_ring": 512, "rx_queues": 4, "rx_queues_max": 63, "tx_queues": 4,
        "rx_coalesce_us": 8, "rx_coalesce_frames": 0, "adaptive_rx": False, "pause_rx": False,
        "pause_tx": True, "options": [{"name": "rx_cqe_compress", "value": "off"},
                                      {"name": "rx_striding_rq", "value": "on"}],
    }
    text = " ".join(whystall("report", recording).stdout.split())
    assert "stalled on PCIe 37.0% of the time" in text and "Rx ring 1024 of 8192" in text


ICE = ["rx_unicast.nic/10e6", "rx_dropped.nic/1e6", "rx_dropped/2e6", "rx_queue_0_packets/7e6"]


@needs_root
@needs_btf
@pytest.mark.lengthy
def test_a_reset_loses_only_its_own_span(pretend):
    result = pretend("ice", ICE, seconds=0.5, reset_ms=250)
    [nic] = result["nics"]
    assert nic["resets"] == 1 and "part of the counts of fake" in unavailable(result)
    assert nic["offered_pps"] == approx(10e6, rel=0.1)


@needs_root
@needs_btf
@pytest.mark.lengthy
def test_rates_run_from_one_refresh_to_another(pretend):
    """In 1.15 s it refreshes three times, which taken at face value is 30% too much."""
    [nic] = pretend("ice", ICE, seconds=1.15, refresh_ms=500)["nics"]
    assert account(nic) == approx([0.1, 0.2, None, 0.7])
    assert nic["packets"]["offered"] == 15e6
    assert nic["offered_pps"] == approx(10e6, rel=0.2)


@needs_root
@needs_btf
@pytest.mark.lengthy
def test_dear_readings_are_made_seldom(pretend):
    [nic] = pretend("mlx5_core", ["rx_packets+1"], seconds=0.5, cost_ms=10)["nics"]
    assert nic["packets"]["delivered"] in (1, 2) and nic["measured_s"] > 0.45


@X86_64.runs("""
    ip link set eth0 up
    echo 1 >/proc/irq/$(awk -F: '/eth0-rx/ { print $1 + 0 }' /proc/interrupts)/smp_affinity_list
    echo 1 >/proc/irq/$(awk -F: '/eth0-tx/ { print $1 + 0 }' /proc/interrupts)/smp_affinity_list
    whystall record --nic eth0 -d 0.3 -o run.why
    ! whystall record --nic eth7 2>missing
    ip link set eth0 down
""", modules=["e1000e"])
def test_a_nic_alone_is_the_cpus_that_serve_it(outcome):
    result = report(outcome / "run.why")
    [nic] = result["nics"]
    assert (result["run"]["target"], result["run"]["command"]) == ("cpus", "CPU 1")
    assert (nic["driver"], nic["address"]) == ("e1000e", "0000:81:00.0")
    assert (nic["setup"]["rx_ring"], nic["setup"]["irq_cpus"]) == (256, "1")
    assert nic["delivered_pps"] == nic["merged_drop_pps"] == 0
    assert "there is no interface eth7" in (outcome / "missing").read_text()


@X86_64.runs("""
    mkdir -p /etc; echo 'guest:x:1000:1000::/:/bin/sh' >>/etc/passwd
    mkdir -m 777 open
    su guest -c "$(which whystall) record --nic lo -d 0.3 -o $PWD/open/run.why"
""")
def test_counters_need_no_privilege(outcome):
    result = report(outcome / "open" / "run.why")
    assert result["nics"][0]["measured_s"] > 0.2
    assert not result.get("profile", {}).get("samples")


@needs_dpdk
@pytest.mark.lengthy
def test_testpmds_port_is_a_nic_with_its_arguments(record):
    with run_folder() as env:
        with running(*pmd_command("net_null0,size=128"), env=env, stdout=subprocess.PIPE) as pmd:
            next(line for line in pmd.stdout if "Port statistics" in line)
            wait_until(lambda: list(Path(env["RUNTIME_DIRECTORY"]).rglob("*.v2")), "telemetry")
            result = record(*QUIET, "--no-probes", "-d", 0.5, "-p", pmd.pid)
    [nic], [port] = result["nics"], result["dpdk"]["ports"]
    assert (nic["name"], nic["driver"], nic["port"]) == ("net_null0", "net_null", 0)
    assert nic["setup"]["options"] == [{"name": "size", "value": "128"}]
    assert nic["packets"]["delivered"] == approx(port["rx_packets"], rel=0.1)
    assert nic["delivered_pps"] > 0 and "speed_bits_per_s" not in nic["setup"]


@contextlib.contextmanager
def dpdk_mock(ports):
    with tempfile.TemporaryDirectory() as folder:
        with running(sys.executable, Path(__file__).with_name("telemetry_mock.py"), folder,
                     json.dumps(ports), "-a", "01:00.0,rxq_cqe_comp_en=0,mprq_en=1",
                     stdout=subprocess.PIPE) as mock:
            mock.stdout.readline()
            yield mock.pid


@pytest.mark.lengthy
def test_imissed_means_what_each_dpdk_driver_means_by_it(record):
    common = {"rx_good_packets": 7e6, "rx_good_bytes": 420e6, "rx_missed_errors": 3e6}
    intel = {"rx_unicast_packets": 10e6, "rx_dropped_packets": 1e6}
    ports = {
        "0000:01:00.0": {"rx_phy_packets": 20e6, "rx_phy_discard_packets": 10e6},
        "0000:02:00.0": {**intel, "rx_flow_director_atr_match_packets": 0},
        "0000:03:00.0": {**intel, "rx_mac_short_pkt_dropped": 0},
        "0000:04:00.0": {"flow_director_added_filters": 0, "rx_q0_errors": 0},
        "0000:05:00.0": {"rx_total_frames": 10e6, "rx_stat_discard": 0},
        "0000:06:00.0": {"wd_expired": 0, "pps_allowance_exceeded": 1e6},
        "0000:07:00.0": {},
    }
    with dpdk_mock({name: {**common, **own} for name, own in ports.items()}) as pid:
        result = record(*QUIET, "--no-probes", "-d", 0.6, "-p", pid)
    assert {nic["driver"]: account(nic) for nic in result["nics"]} == {
        "mlx5": approx([0.5, 0.15, None, 0.35], rel=1e-2),
        "i40e": approx([0.1, 0.2, None, 0.7], rel=1e-2),
        "ice": approx([0.1, 0.2, None, 0.7], rel=1e-2),
        "ixgbe": approx([0.3, None, None, 0.7], rel=1e-2),
        "bnxt": approx([0, 0.3, None, 0.7], rel=1e-2),
        "ena": approx([None, None, 0.3, 0.7], rel=1e-2),
        "generic": approx([None, None, 0.3, 0.7], rel=1e-2),
    }
    setup = result["nics"][0]["setup"]
    assert (setup["speed_bits_per_s"], setup["rx_ring"], setup["rx_queues"]) == (40e9, 2048, 2)
    assert [option["name"] for option in setup["options"]] == ["rxq_cqe_comp_en", "mprq_en"]
    assert result["nics"][5]["over_allowance_pps"] > 0


@pytest.mark.lengthy
def test_a_port_is_accounted_for_before_dpdk_could_name_it(record):
    with dpdk_mock({"": {"rx_good_packets": 7e6, "rx_missed_errors": 3e6}}) as pid:
        (nic,) = record(*QUIET, "--no-probes", "-d", 0.5, "-p", pid)["nics"]
    assert nic["name"] == "port 0" and account(nic) == approx([None, None, 0.3, 0.7], rel=1e-2)


def kernel_mlx5(delivered, port=0, ring=0, *more):
    offered = delivered + port + ring
    return "mlx5_core", [f"rx_packets_phy/{offered}", f"rx_bytes_phy/{64 * offered}",
                         f"rx_discards_phy/{port}", f"rx_out_of_buffer/{ring}",
                         f"rx_packets/{delivered}", *more]


def dpdk_mlx5(delivered, port=0, ring=0, **more):
    return {"rx_good_packets": delivered, "rx_missed_errors": ring, "rx_phy_discard_packets": port,
            "rx_phy_packets": delivered + port + ring, **more}


# The counters of a kernel driver or of a DPDK port, the limit, and every finding.
LIVE = [
    (kernel_mlx5(8e6), "none", "nic-keeping-up"),
    (kernel_mlx5(8e6, 1e6, 2e6), "cpu", "software-too-slow"),
    (kernel_mlx5(80e6, 9e6, 0, "outbound_pci_stalled_wr=37"), "pcie", "pcie-limited"),
    (("ena", ["queue_0_rx_cnt/1e6", "pps_allowance_exceeded/1e4"]), "quota", "allowance-exceeded"),
    (dpdk_mlx5(8e6, 1e6, 2e6), "cpu", "software-too-slow"),
    (dpdk_mlx5(30e6, 9e6, 1e3), "io-path", "io-path-limited"),
    ({"rx_good_packets": 7e6, "rx_missed_errors": 3e6}, "unknown", "packet-drops"),
]


@needs_root
@needs_btf
@pytest.mark.lengthy
def test_live_counters_get_their_verdict_once(net, tmp_path):
    """A verdict takes two seconds of counts, so all are recorded at once."""
    net.sh(pair("fake", "peer"))

    def judge(number):
        counters, path = LIVE[number][0], tmp_path / f"{number}.why"
        command = ("record", "-o", path, *QUIET, "--no-probes", "-d", 2.4)
        if isinstance(counters, dict):
            with dpdk_mock({"0000:01:00.0": counters}) as pid:
                whystall(*command, "-p", pid)
        else:
            whystall(*command, "--nic", "fake", "-p", net.pid, env=pretending(*counters))
        result = report(path)
        return result["verdict"]["limit"], *(each["id"] for each in result["findings"])

    with ThreadPoolExecutor(len(LIVE)) as pool:
        assert list(pool.map(judge, range(len(LIVE)))) == [case[1:] for case in LIVE]
