"""An agent for Gymnasium's CliffWalking that knows nothing but what `h.learning` tells it."""

import gymnasium

BEST_RETURN = -13
_MOST_STEPS = 100


def walk(h, *, learn):
    """Play one episode and give its return."""
    world = gymnasium.make("CliffWalking-v1")
    state, total = world.reset()[0], 0
    for _ in range(_MOST_STEPS if learn else -BEST_RETURN):
        action = h.learning.choose(state, range(4), explore=learn)
        following, reward, done, _, _ = world.step(action)
        if learn:
            h.learning.record(state, action, reward, following, done)
        state, total = following, total + reward
        if done:
            return total
    return None


def episodes_to_learn(h, most=1000, between=lambda episode: None):
    for episode in range(1, most + 1):
        walk(h, learn=True)
        between(episode)
        if walk(h, learn=False) == BEST_RETURN:
            return episode
    return None
