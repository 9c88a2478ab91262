import pytest
import torch

from lipread.training import threads
from lipread.training.devices import best_device, distributed_back_end


@pytest.fixture
def card(monkeypatch):
    """A mock of one CUDA card, which gives the devices that were made current."""
    chosen, ones = [], torch.ones
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
    monkeypatch.setattr(torch.cuda, "set_device", chosen.append)
    monkeypatch.setattr(torch.distributed, "is_nccl_available", lambda: True)
    monkeypatch.setattr(torch, "ones", lambda size, device: ones(size))
    best_device.cache_clear()
    yield chosen
    best_device.cache_clear()


def test_the_card_is_made_current_before_nccl_is_chosen(card):
    assert (distributed_back_end(), card) == ("nccl", [torch.device("cuda", 0)])


def test_two_processes_share_one_card(card, monkeypatch):
    monkeypatch.setenv("LOCAL_RANK", "1")
    monkeypatch.setenv("LOCAL_WORLD_SIZE", "2")
    assert (best_device(), distributed_back_end()) == (torch.device("cuda", 0), "gloo")


def test_a_card_that_the_build_cannot_run_on_is_passed_over(card, monkeypatch):
    def unsupported(size, device):
        raise RuntimeError("no kernel image is available for execution on the device")

    monkeypatch.setattr(torch, "ones", unsupported)
    assert best_device().type != "cuda"


def test_threads_give_way_on_a_busy_machine_and_come_back(monkeypatch):
    clock, counts = {"wall": 0, "cpu": 0}, []
    monkeypatch.setattr(threads, "monotonic", lambda: clock["wall"])
    monkeypatch.setattr(threads, "process_time", lambda: clock["cpu"])
    monkeypatch.setattr(torch, "get_num_threads", lambda: 4)
    monkeypatch.setattr(torch, "set_num_threads", lambda count: counts.append((clock["wall"], count)))
    watcher = threads.Threads()
    for cores in [3.8] * 8 + [1.1] * 30 + [3.8] * 40:
        clock.update(wall=clock["wall"] + 1, cpu=clock["cpu"] + cores)
        watcher.adjust()
    assert counts == [(12, 1), (58, 4)]
