"""A factor on the learning rate for each weight, so that one rate suits every width and scale."""

import torch
from torch import Tensor

from skgearfault._training._stack import Stack
from skgearfault._training._start import MAX_BOLDNESS, RESTS

ADAM_STRIDE = 1.5
HEAD_SWING = 32.0  # for the softmax layer, which starts at zero and needs large logits soon


def measure_strides(stack: Stack, sample: Tensor, adam: bool) -> Tensor:
    """The factors, shaped as ``stack.flat``, from what each layer does with some rows.

    Adam moves every weight by about the rate, and a unit's argument by that times the summed size
    of its inputs. So a layer's stride is its arguments' usual size over that sum. A network
    that learns labels, or has left its activation's linear stretch, has further to go.

    Plain descent is stable below the inverse of the loss's curvature, so that is its stride.
    """
    strides, rest = stack.movable(), RESTS[stack.activation]
    signals = [sample, *(space.output for space in stack(sample))]
    masks = [stack.mask(level) for level in range(len(signals))]
    squares = [_mean_square(x, mask) for x, mask in zip(signals, masks, strict=True)]
    swings = [
        _mean_square(x - rest.output, mask) / rest.slope**2
        for x, mask in zip(signals[1:], masks[1:], strict=True)
    ]
    if stack.linear_output:
        swings[-1] = squares[0]
    *layers, head = stack.unflatten(strides)
    sizes = [(_total(swings[k]) / _total(masks[k + 1])).sqrt() for k in range(len(layers))]
    boldness = (sizes[stack.depth - 1] / rest.swing).clamp(1, MAX_BOLDNESS)
    if head.numel():
        boldness.fill_(MAX_BOLDNESS)
    for k, layer in enumerate(layers):
        if adam:
            _scale_layer(layer, ADAM_STRIDE * boldness * sizes[k], _total(squares[k].sqrt()))
        else:
            flatness = _total(swings[k]) / _total(squares[0]) / len(layers)
            _scale_layer(layer, flatness / 2, _total(squares[k]))
    code = squares[stack.depth]
    if adam:
        _scale_layer(head, ADAM_STRIDE * HEAD_SWING, _total(code.sqrt()))
    else:
        _scale_layer(head, 1.0, _total(code))
    return strides


def _mean_square(signal: Tensor, mask: Tensor) -> Tensor:
    return signal.square().mean(1, keepdim=True) * mask


def _total(values: Tensor) -> Tensor:
    return values.sum(2, keepdim=True).clamp(min=1e-12)


def _scale_layer(layer: Tensor, stride: Tensor | float, load: Tensor) -> None:
    """The biases, in row 0, take the whole stride; the weights share it."""
    layer *= stride
    torch.div(layer[:, 1:], load, out=layer[:, 1:])
