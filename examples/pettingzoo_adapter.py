"""Either game as a PettingZoo environment, in which two agents take turns. It needs `pip install pettingzoo`.

python examples/pettingzoo_adapter.py [ENCODING] plays a random game.
"""

import sys
from typing import Any, ClassVar

import numpy as np
from gymnasium import spaces
from pettingzoo import AECEnv

import fastgen


class BoardGame(AECEnv):
    """`player_0` is White or Red. Both agents get the planes of the side to move, and only that side has actions.

    The options are those of `fastgen.Environment`. An illegal action raises `fastgen.IllegalMoveError`.
    """

    metadata: ClassVar = {"name": "fastgen_v0", "render_modes": ["ansi"], "is_parallelizable": False}

    def __init__(self, encoding: str = "pettingzoo", render_mode: str | None = None, **options: Any) -> None:
        super().__init__()
        self.game = fastgen.Environment(encoding, 1, auto_reset=False, **options)
        self.possible_agents, self.render_mode = ["player_0", "player_1"], render_mode
        planes, actions = self.game.observe()[0], len(self.game.encoding)
        most = 1 if planes.dtype == bool else np.finfo(planes.dtype).max  # some planes hold counters
        self.action_spaces = {agent: spaces.Discrete(actions) for agent in self.possible_agents}
        self.observation_spaces = {
            agent: spaces.Dict(
                observation=spaces.Box(0, most, planes.shape, planes.dtype),
                action_mask=spaces.Box(0, 1, (actions,), np.int8),
            )
            for agent in self.possible_agents
        }

    def observation_space(self, agent: str) -> spaces.Space:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> spaces.Space:
        return self.action_spaces[agent]

    def to_move(self) -> str:
        return self.possible_agents[0 if self.game.positions.turns()[0] else 1]

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        self.game.reset()
        self.agents, self.agent_selection = self.possible_agents.copy(), self.to_move()
        self.rewards, self._cumulative_rewards = dict.fromkeys(self.agents, 0), dict.fromkeys(self.agents, 0)
        self.terminations, self.truncations = dict.fromkeys(self.agents, False), dict.fromkeys(self.agents, False)
        self.infos = {agent: {} for agent in self.agents}

    def observe(self, agent: str) -> dict[str, Any]:
        mask = self.game.mask()[0] & (agent == self.to_move())
        return {"observation": self.game.observe()[0], "action_mask": mask.astype(np.int8)}

    def step(self, action: int | None) -> None:
        if self.terminations[self.agent_selection] or self.truncations[self.agent_selection]:
            self._was_dead_step(action)
            return
        step = self.game.step([action])
        self.rewards = dict(zip(self.agents, (int(step.results[0]), -int(step.results[0])), strict=True))
        self.terminations = dict.fromkeys(self.agents, bool(step.terminated[0]))
        self.truncations = dict.fromkeys(self.agents, bool(step.truncated[0]))
        self.agent_selection = self.to_move()
        self._accumulate_rewards()

    def render(self) -> str | None:
        return str(self.game.board(0)) if self.render_mode == "ansi" else None

    def close(self) -> None:
        """There is nothing to release."""


if __name__ == "__main__":
    env = BoardGame(*sys.argv[1:2], render_mode="ansi")
    env.reset()
    for player in env.agent_iter():
        observation, reward, is_terminated, is_truncated, _ = env.last()
        if is_over := is_terminated or is_truncated:
            print(f"{player} gets {reward}")
        env.step(None if is_over else env.action_space(player).sample(observation["action_mask"]))
    print(env.render())
