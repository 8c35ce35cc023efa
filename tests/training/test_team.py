import torch
from torch import distributed

from talkover.separation.neural.optimiser import Optimiser
from training.team import TeamOptimiser, rank


def trained(kind, rows):
    torch.manual_seed(0)
    layer, x, y = torch.nn.Linear(32, 32), torch.randn(200, 32).cumsum(1), torch.randn(200, 32)
    before, optimiser = layer.weight.detach().clone(), kind(list(layer.parameters()))
    for step in range(3):
        with optimiser.watching(step):
            loss = (layer(x[rows]) - y[rows]).square().mean()
        optimiser.step(loss, 0.01)
    return layer.weight.detach() - before


def member(number, folder):
    distributed.init_process_group("gloo", (folder / "meeting").as_uri(), world_size=2, rank=number)
    torch.save(trained(TeamOptimiser, slice(rank(), None, 2)), folder / f"{number}.pt")
    distributed.destroy_process_group()


def test_two_processes_with_half_a_batch_each_learn_what_one_does(tmp_path):
    torch.multiprocessing.spawn(member, (tmp_path,), nprocs=2)
    first, second = (torch.load(tmp_path / f"{number}.pt") for number in range(2))
    alone = trained(Optimiser, slice(None))
    assert torch.equal(first, second)
    assert (first - alone).norm() < 0.1 * alone.norm()  # bfloat16 rounds the two differently
