"""How far the integer network's outputs are from the float one's."""

from collections.abc import Callable
from typing import Any

import tensorflow as tf

from winoforge.data.store import Dataset
from winoforge.ir.integer import IntGraph
from winoforge.objectives.table import OBJECTIVES

Loss = Callable[[Any, Any], Any]  # of one output: what was made, then what is right

_TEMPERATURE = 2.0  # softens the scores, so that the classes that lose have a say too


def loss_for(dataset: Dataset, graph: IntGraph) -> Loss:
    """Classes are told by the differences between scores. Anything else must keep its values."""
    objective, offsets = OBJECTIVES[dataset.objective], graph.score_offsets
    if graph.score_functions or not (dataset.labelled and objective.takes_log_odds):
        return lambda made, right: tf.reduce_mean(tf.square(made - right))

    def logarithms(scores: Any) -> Any:
        classes = scores.shape[1:].num_elements() if objective.by_class else scores.shape[-1]
        if offsets:
            scores = tf.reshape(scores, (-1, len(offsets))) + offsets
        scores = tf.reshape(scores, (-1, classes))
        if classes == 1:  # the log-odds of the second of two classes
            scores = tf.concat([tf.zeros_like(scores), scores], axis=1)
        return tf.nn.log_softmax(scores / _TEMPERATURE)

    def divergence(made: Any, right: Any) -> Any:
        """Kullback and Leibler's, over the classes of each sample or pixel."""
        made, right = logarithms(made), logarithms(right)
        return tf.reduce_mean(tf.reduce_sum(tf.exp(right) * (right - made), axis=1))

    return divergence
