"""A DQN collects steps of CartPole and learns from them."""

import gym
import numpy as np
import tianshou as ts
import torch
from tianshou.utils.net.common import Net

net = Net(1, 4, 2)
policy = ts.policy.DQNPolicy(net, torch.optim.Adam(net.parameters()), 0.9, estimation_step=2)
collector = ts.data.Collector(policy, gym.make("CartPole-v0"), ts.data.ReplayBuffer(500))
steps = collector.collect(n_step=30)["n/st"]
print("RESULT", bool(steps >= 30), bool(np.isfinite(policy.learn(collector.sample(8))["loss"])))
