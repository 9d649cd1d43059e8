"""Finds the stored runs of subgraphs, so that a caller can read, update and fork them."""

from ..spec.paths import task_path
from .checkpoint import task_id
from .host import Stored
from .loop import PregelLoop


def below(loop: PregelLoop, name: str, checkpoint: int) -> tuple[PregelLoop, str]:
    """The loop of the subgraph that the node `name` runs from that checkpoint, and the task that owns it."""
    path = task_path(loop.scope, name)
    owner = task_id(checkpoint, path)
    return loop.child_loop(name, path, owner), owner


def find_run(root: PregelLoop, within: tuple[str, ...]) -> tuple[list[Stored], PregelLoop, list[Stored]]:
    """Of the subgraph that these nodes lead down to, the first run by the newest task that stored one.

    Gives the checkpoint that it runs under in each graph above it, its loop, and its own checkpoints,
    newest first. There are none if it has stored nothing.
    """
    saver, loop = root.context.saver, root
    above: list[Stored] = []
    history = saver.list("")
    for name in within:
        for parent in history:
            child, owner = below(loop, name, parent.checkpoint.id)
            stored = saver.list(child.namespace) if child.namespace else []
            if own := [each for each in stored if each.checkpoint.owner == owner]:
                above.append(parent)
                loop, history = child, own
                break
        else:
            return above, loop, []
    return above, loop, history
