"""What a CUDA graph needs of a step, and that the step's shortcuts give PyTorch's own results."""

import copy
import re

import numpy as np
import pytest
import torch
from torch.nn import functional
from torch.profiler import profile

import aerogen
from aerogen.models.aerofoil import CorrectedModes
from aerogen.models.convolution import Upsampling
from aerogen.shapes.registry import kind_named
from aerogen.training.corruption import corruption_named
from aerogen.training.device import flushing_denormals, memory_advice
from aerogen.training.evolution import first_individual
from aerogen.training.losses import Loss
from aerogen.training.methods import METHODS, Schedule
from aerogen.training.optimiser import Optimiser
from aerogen.training.options import TrainingOptions
from aerogen.training.recipes import recipe_for
from aerogen.training.step import BatchBuffer, Stepper, unpacked

needs_cuda = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")
DEVICES = ["cpu", pytest.param("cuda", marks=needs_cuda)]
SHAPES = {"image": (12, 12), "aircraft": (130, 64), "aerofoil": (2, 26)}
CASES = [
    ("aerofoil", {}),
    ("aircraft", {}),
    ("aircraft", {"method": "vtae"}),
    ("image", {"preset": "paper"}),
    ("image", {"corruption": "noise-25"}),
    ("image", {"corruption": "hole", "method": "iwae"}),
    ("image", {"precision": "mixed", "method": "beta-tcvae"}),
    ("image", {"method": "vtae", "preset": "paper"}),
    ("image", {"method": "vtae", "preset": "paper", "precision": "mixed"}),
    ("image", {"method": "vtae", "precision": "mixed"}),
    ("image", {"method": "vtae", "transform": "affine"}),
    ("image", {"method": "vtae", "transform": "exponential"}),
]


def data_of(kind):
    values = np.random.default_rng(0).random((24, *SHAPES[kind]), dtype=np.float32)
    return np.uint8(255 * values) if kind == "image" else values


def stepper_for(kind, options, device="cpu", *, graph):
    arrays, chosen = data_of(kind), TrainingOptions(**options)
    recipe, method = recipe_for(kind_named(kind), arrays.shape, chosen), METHODS[chosen.method]
    torch.manual_seed(0)
    network = recipe.network(latent=6, shape=list(arrays.shape[1:]))
    network.start_from(unpacked(torch.tensor(arrays)))
    if chosen.precision:
        network.use_mixed_precision()
    weights = method.weights(*first_individual(method.genes, np.random.default_rng(0)).values)
    corruption = chosen.corruption and corruption_named(chosen.corruption)
    objective = Loss(tuple(weights), len(arrays), method.draws, corruption)
    feed = BatchBuffer(arrays, np.arange(len(arrays)), torch.device(device))
    return Stepper(network.to(device), feed, objective, Schedule(1, 4, 1e-4), graph=graph), weights


@needs_cuda
@pytest.mark.parametrize(("kind", "options"), CASES, ids=str)
def test_a_graph_follows_new_batches_noise_rates_and_weights(kind, options):
    found = []
    for graph in (False, True):
        stepper, weights = stepper_for(kind, options, "cuda", graph=graph)
        stepper.run(3, weights, (0, 0.1), seed=1)
        found.append(stepper.run(7, weights | {"kl": 50.0}, (0.1, 1), seed=2))
    # CUDA adds gradients up in no fixed order.
    assert found[1] == pytest.approx(found[0], rel=0.02, abs=1e-4)


@pytest.mark.parametrize(("kind", "options"), CASES, ids=str)
def test_a_step_never_waits_for_the_host(kind, options, monkeypatch):
    """CUDA would wait to read a value, to size a result by one, or to send one over."""
    stepper, _ = stepper_for(kind, options, graph=False)
    monkeypatch.setattr(stepper.optimiser, "step", lambda: None)  # which is capturable only on CUDA
    stepper.cursor.zero_()
    with profile() as watch:
        stepper.step()
    operations = [event.name for event in watch.events() if event.name.startswith("aten::")]
    assert len(operations) > 100
    waits = re.compile(r"aten::(item|nonzero|masked_select|.*unique.*|lift_fresh|.*linalg.*)")
    assert not list(filter(waits.fullmatch, operations))


@pytest.mark.parametrize("device", DEVICES)
def test_the_optimiser_is_pytorchs_adamw_down_to_the_names_in_a_checkpoint(device):
    ours = CorrectedModes(latent=2, shape=[5], width=200).to(device)  # with small parameters and large ones
    ours.start_from(torch.randn(9, 5, device=device))
    theirs, settings = copy.deepcopy(ours), {"betas": (0.9, 0.99), "weight_decay": 0.1}
    optimiser, reference = (
        Optimiser(ours, **settings),
        torch.optim.AdamW(theirs.parameters(), 1e-3, **settings),
    )
    optimiser.rate.fill_(1e-3)
    for inputs in torch.randn(5, 4, 5, device=device):
        for network, each in ((ours, optimiser), (theirs, reference)):
            each.zero_grad()
            (network.decode(network.encode(inputs)[0]) - inputs / 2).square().sum().backward()
            each.step()
    torch.testing.assert_close(ours.state_dict(), theirs.state_dict(), atol=1e-4, rtol=1e-3)
    expected = {
        f"{name}.{part}": value
        for name, parameter in theirs.named_parameters()
        for part, value in reference.state[parameter].items()
    }
    torch.testing.assert_close(optimiser.state(), expected, atol=1e-4, rtol=1e-3, check_device=False)


def test_only_faint_moments_are_cleared():
    stepper, _ = stepper_for("aerofoil", {}, graph=False)
    moments = stepper.state()["adam.decoder.1.bias.exp_avg"][:3]
    moments.copy_(torch.tensor([-1e-30, -1e-16, 1.0]))
    stepper.optimiser.clear_tiny_moments()
    assert torch.equal(moments, torch.tensor([0, -1e-16, 1.0]))


@pytest.mark.parametrize("after", [1, 3, 16])
def test_upsampling_by_blocks_is_the_transposed_convolution(after):
    layer = Upsampling(5, after).double()
    maps = torch.randn(2, 5, 3, 4, dtype=torch.float64, requires_grad=True)
    ours, stock = layer(maps), functional.conv_transpose2d(maps, layer.weight, layer.bias, 2, 1)
    push = torch.randn_like(stock)
    torch.testing.assert_close(ours, stock)
    gradients = (torch.autograd.grad(each, [maps, *layer.parameters()], push) for each in (ours, stock))
    torch.testing.assert_close(*gradients)


def test_denormal_numbers_are_kept_again_after_training():
    with flushing_denormals():
        pass
    assert torch.tensor(1e-39) * 1 > 0


def spots():
    centres = np.random.default_rng(0).uniform(3, 9, (2, 400, 1, 1))
    rows, columns = np.indices((12, 12))
    return np.exp(-((rows - centres[0]) ** 2 + (columns - centres[1]) ** 2) / 6)


@pytest.mark.parametrize("device", DEVICES)
def test_mixed_precision_learns_as_well_and_leaves_a_single_precision_model(device, tmp_path):
    options = {"latent": 2, "epochs": 6, "device": device, "progress": False}
    single, mixed = (aerogen.train(spots(), precision=name, **options) for name in ("single", "mixed"))
    assert not np.array_equal(mixed.latents, single.latents)
    assert mixed.training["encoder_fit_error"] < 1.25 * single.training["encoder_fit_error"]
    mixed.save(tmp_path / "model.h5")
    loaded = aerogen.load(tmp_path / "model.h5")
    assert np.array_equal(loaded.decode_arrays(mixed.latents), mixed.decode_arrays(mixed.latents))


@pytest.mark.parametrize(
    ("options", "device", "native", "expected"),
    [
        ({}, "cpu", True, True),
        ({}, "cpu", False, False),
        ({}, "cuda", True, False),
        ({"batch": 16}, "cpu", True, False),
        ({"method": "vtae"}, "cpu", True, False),
        ({"preset": "paper"}, "cpu", True, False),
        ({"precision": "single"}, "cpu", True, False),
        ({"precision": "mixed"}, "cuda", False, True),
    ],
)
def test_precision_is_mixed_only_where_it_gains_or_is_asked_for(
    options, device, native, expected, monkeypatch
):
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: {"avx512_bf16": native}, raising=False)
    recipe = recipe_for(kind_named("image"), (60_000, 28, 28), TrainingOptions(**options))
    assert recipe.mixed_on(torch.device(device)) == expected


@needs_cuda
@pytest.mark.parametrize("method", ["sa-einfovae", "vtae"])
def test_a_model_from_a_gpu_agrees_with_itself_on_a_cpu(method, tmp_path):
    path = tmp_path / "model.h5"
    aerogen.train(spots(), output=path, method=method, latent=3, epochs=6, device="cuda", progress=False)
    here, there = aerogen.load(path), aerogen.load(path, device="cuda")
    assert there.decode_arrays(here.latents) == pytest.approx(here.decode_arrays(here.latents), abs=1e-4)
    ends = here.latents[:4], here.latents[4:8]
    assert there.distance(*ends) == pytest.approx(here.distance(*ends), rel=0.05)


@pytest.mark.parametrize("device", DEVICES)
def test_a_real_shortage_of_memory_gives_advice(device):
    advice = memory_advice(torch.device(device), "Ask for less.")
    with pytest.raises(aerogen.AerogenError, match=r"ran out of memory\. Ask for less"), advice:
        torch.empty(2**60, dtype=torch.uint8, device=device)


@pytest.mark.parametrize(
    "error",
    [
        torch.OutOfMemoryError("CUDA out of memory. Tried to allocate 2.00 GiB."),
        RuntimeError("CUDA error: CUBLAS_STATUS_ALLOC_FAILED when calling `cublasCreate(handle)`"),
        RuntimeError("MPS backend out of memory"),
        MemoryError(),
    ],
)
def test_running_out_of_memory_in_training_gives_advice(error, monkeypatch):
    def step(stepper):
        raise error

    monkeypatch.setattr(Stepper, "step", step)
    with pytest.raises(aerogen.AerogenError, match=r"out of memory\. Use a smaller --batch"):
        aerogen.train(spots(), device="cpu", progress=False)


def test_another_error_is_not_taken_for_a_shortage_of_memory():
    with pytest.raises(RuntimeError, match="size"), memory_advice(torch.device("cpu"), ""):
        torch.ones(2) + torch.ones(3)
