import gymnasium
import skycmd
from gymnasium.envs.box2d.lunar_lander import heuristic

env = gymnasium.make("LunarLander-v3")
skycmd.serve(
    env,
    oracle=lambda obs: heuristic(env, obs),
    fields=["x", "y", "x_speed", "y_speed", "angle", "spin", "left_leg", "right_leg"],
    actions=["coast", "left", "main", "right"],
    fallback="coast",
)
