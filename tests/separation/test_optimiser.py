import pytest
import torch

from talkover.separation.neural.optimiser import LEAST_BOUND, MOMENTUM, NEWTON_STEPS, Muon, Optimiser, orthogonalised
from talkover.separation.neural.whitening import DAMPING, whitener


@pytest.mark.parametrize("shape", [(64, 192), (192, 64)])
def test_orthogonalising_evens_out_singular_values_and_keeps_their_directions(shape):
    left, _, right = torch.linalg.svd(torch.randn(shape, generator=torch.Generator().manual_seed(0)), False)
    matrix = left * torch.logspace(-3, -4, 64) @ right
    inside = left.T @ orthogonalised(matrix).float() @ right.T
    assert inside.diagonal().min() > 0.55
    assert inside.diagonal().max() < 1.3
    assert (inside - inside.diagonal().diag()).abs().max() < 0.1


def alike_inputs(count, generator):
    """Forty inputs that differ a little from one common value, as neighbouring bins do."""
    return torch.randn(count, 1, generator=generator) + 0.3 * torch.randn(count, 40, generator=generator)


@pytest.mark.parametrize("level", [1e-3, 1, 1e3])
def test_whitening_equals_the_inverse_at_any_level(level):
    x = alike_inputs(500, torch.Generator().manual_seed(0))
    moments = x.T @ x / x.square().sum() * 40
    white = whitener(level * moments)
    torch.testing.assert_close(white @ white.T, (moments + DAMPING * torch.eye(40)).inverse(), atol=1e-3, rtol=0)


def test_silent_inputs_can_be_whitened():
    assert whitener(torch.zeros(40, 40)).isfinite().all()


def test_watching_the_inputs_finds_planted_weights_sooner():
    def error_left(watched):
        generator = torch.Generator().manual_seed(0)
        planted, layer = torch.randn(40, 40, generator=generator) / 6, torch.nn.Linear(40, 40)
        for parameter in layer.parameters():
            torch.nn.init.zeros_(parameter)
        optimiser = Optimiser(list(layer.parameters()))
        for step in range(30):
            x = alike_inputs(200, generator)
            with optimiser.watching(step if watched else 7):
                loss = (layer(x) - x @ planted.T).square().mean()
            optimiser.step(loss, 0.05 * (1 - step / 30))
        return (layer.weight - planted).norm() / planted.norm()

    assert error_left(watched=True) < 0.3 * error_left(watched=False)


@pytest.mark.parametrize("power", range(0, 24, 2))
def test_a_gradient_however_faint_never_blows_up(power, request):
    torch.set_flush_denormal(True)  # as training does
    request.addfinalizer(lambda: torch.set_flush_denormal(False))
    matrix = torch.randn(48, 32, generator=torch.Generator().manual_seed(0)) * 10.0**-power
    assert torch.linalg.matrix_norm(orthogonalised(matrix).float(), 2) < 1.3


@pytest.mark.parametrize("level", [1e-20, 1e-6, 1, 1e3])
@pytest.mark.parametrize("rank", [1, 40])
@pytest.mark.parametrize("shape", [(40, 120), (120, 40)])
def test_a_whitened_step_equals_the_polynomial_in_the_singular_values(shape, rank, level, monkeypatch):
    monkeypatch.setattr("talkover.separation.neural.optimiser.has_bfloat16", lambda device: False)
    generator = torch.Generator().manual_seed(0)
    x = torch.randn(500, 1, generator=generator) + 0.1 * torch.randn(500, shape[1], generator=generator)
    gradient = level * torch.randn(shape[0], rank, generator=generator) @ x[:rank]
    matrix = torch.nn.Parameter(torch.zeros(shape))
    muon, matrix.grad = Muon([matrix], decay=0), gradient.clone()
    muon.note_inputs(matrix, x.T @ x)
    muon.param_groups[0]["lr"] = 1 / (0.2 * max(shape) ** 0.5)
    muon.step()

    white = whitener(x.T @ x).double()
    left, values, right = torch.linalg.svd((1 - MOMENTUM**2) * gradient.double() @ white, False)
    values /= (values.square().norm() + LEAST_BOUND).sqrt()
    for _ in range(NEWTON_STEPS):
        values = 3.4445 * values - 4.775 * values**3 + 2.0315 * values**5
    expected = -left * values @ right @ white.T
    assert (matrix - expected).norm() < 0.03 * expected.norm()
