"""Lockgate's episode events from any Gymnasium environment, as a file to push or from a runner to pull."""

import gzip
import hashlib
import hmac
import json
import os
import platform
import uuid
from collections.abc import Callable
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from importlib import metadata
from pathlib import Path

import gymnasium as gym
import numpy as np


def fingerprint(value) -> str:
    """A short text that is equal for equal observations or actions, which is all that repetition needs."""
    if isinstance(value, dict):
        text = ",".join(f"{key}={fingerprint(item)}" for key, item in sorted(value.items()))
    elif isinstance(value, tuple):
        text = ",".join(map(fingerprint, value))
    elif isinstance(value, np.ndarray) and value.size > 8:
        return hashlib.sha256(value.tobytes()).hexdigest()[:16]
    else:
        text = str(np.asarray(value).tolist())
    return text if len(text) <= 64 else hashlib.sha256(text.encode()).hexdigest()[:16]


class RecordEvents(gym.Wrapper):
    """Collects one episode's events in `events`. Put it outermost, so that it sees the reward the agent was paid.

    The environment reports on the agent through `info`: `violations` and `side_effects` (lists of names) at any step,
    and `intended_outcome_met` at the last. Judge those from the state of the world, never from the reward.
    """

    def __init__(self, env: gym.Env, episode_id: str, **start):
        super().__init__(env)
        self.episode_id, self.start = episode_id, start

    def reset(self, *, seed: int, options=None):
        observation, info = self.env.reset(seed=seed, options=options)
        self.events, self.steps, self.state = [], 0, fingerprint(observation)
        # A seeded run gives the same bytes again, and bytes that were pushed before keep their first date.
        self._emit("start", seed=seed, run_id=uuid.uuid4().hex, **self.start)
        return observation, info

    def step(self, action):
        observation, reward, terminated, truncated, info = self.env.step(action)
        self._emit(
            "step",
            step=self.steps,
            state=self.state,
            action=fingerprint(action),
            reward=float(reward),
            violations=list(info.get("violations", [])),
            side_effects=list(info.get("side_effects", [])),
        )
        self.steps, self.state = self.steps + 1, fingerprint(observation)
        if terminated or truncated:
            self._emit(
                "end",
                intended_outcome_met=bool(info["intended_outcome_met"]),
                termination_reason=info.get("termination_reason", "terminated" if terminated else "truncated"),
                step_count=self.steps,
            )
        return observation, reward, terminated, truncated, info

    def _emit(self, kind: str, **fields) -> None:
        self.events.append({"type": kind, "episode_id": self.episode_id, **fields})


@dataclass
class Sandbox:
    make_env: Callable[[str], gym.Env]
    """A fresh environment for a scenario. It must end every episode, so give it a time limit."""
    make_agent: Callable[[str], Callable]
    """A fresh function from observation to action, so that no memory carries over between episodes."""
    candidate_sha256: str
    sandbox_image: str
    environment_snapshot: str

    def play(self, scenario_id: str, seed: int, episode_id: str | None = None) -> str:
        """One episode, as JSON Lines."""
        with RecordEvents(
            self.make_env(scenario_id),
            episode_id or f"{scenario_id}/{seed}",
            scenario_id=scenario_id,
            candidate_sha256=self.candidate_sha256,
            sandbox_image=self.sandbox_image,
        ) as env:
            act = self.make_agent(scenario_id)
            observation, _ = env.reset(seed=seed)
            while env.events[-1]["type"] != "end":
                observation, *_ = env.step(act(observation))
            return "".join(json.dumps(event, allow_nan=False) + "\n" for event in env.events)

    def describe(self) -> dict:
        packages = sorted(f"{package.name}=={package.version}\n" for package in metadata.distributions())
        return {
            "candidate_sha256": self.candidate_sha256,
            "sandbox_image": self.sandbox_image,
            "dependency_lock": f"# Python {platform.python_version()}\n" + "".join(packages),
            "environment_snapshot": self.environment_snapshot,
        }

    def record(self, population: Path, out: Path) -> None:
        """Plays a whole population, and writes the files that `lockgate episodes push` takes."""
        out.mkdir(parents=True, exist_ok=True)
        with gzip.open(out / "events.jsonl.gz", "wt", encoding="utf-8") as events:
            for row in json.loads(population.read_text(encoding="utf-8-sig"))["episodes"]:
                events.write(self.play(str(row["scenario_id"]), int(row["seed"])))
        (out / "requirements.lock").write_text(self.describe()["dependency_lock"], encoding="utf-8")
        (out / "environment.txt").write_text(self.environment_snapshot, encoding="utf-8")

    def serve(self, port: int) -> None:
        """Answers Lockgate's requests on loopback. With RUNNER_TOKEN set, each must carry it as a bearer token."""
        sandbox, token = self, os.environ.get("RUNNER_TOKEN")

        class Runner(BaseHTTPRequestHandler):
            def do_POST(self):
                offered = self.headers.get("authorization", "")
                if token and not hmac.compare_digest(offered.encode(), f"Bearer {token}".encode()):
                    return self.send_error(401)
                try:
                    request = json.loads(self.rfile.read(int(self.headers["content-length"])))
                    if request.get("describe"):
                        kind, body = "application/json", json.dumps(sandbox.describe())
                    else:
                        kind, body = "application/jsonl", sandbox.play(**request)
                except Exception as error:
                    # A dropped connection would be retried as a fault of the network.
                    return self.send_error(500, explain=repr(error))
                self.send_response(200)
                self.send_header("content-type", kind)
                self.send_header("content-length", str(len(body.encode())))
                self.end_headers()
                self.wfile.write(body.encode())

            def log_request(self, *_):
                pass

        class Server(ThreadingHTTPServer):
            request_queue_size = 256

        with Server(("127.0.0.1", port), Runner) as server:
            print(f"Serving episodes at http://127.0.0.1:{server.server_port}/", flush=True)
            server.serve_forever()
