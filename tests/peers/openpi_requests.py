"""Puts good and bad requests to a served Open Drawer policy through openpi's own client, and prints what comes back."""

import json
import socket
import sys
from urllib.parse import urlparse

import numpy as np
from openpi_client import msgpack_numpy
from openpi_client.websocket_client_policy import WebsocketClientPolicy
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect

url, STATE = sys.argv[1], "observation.state"
policy = WebsocketClientPolicy(url)
step = {feature: np.linspace(0, 1, len(columns)) for feature, columns in policy.get_server_metadata()["inputs"]}


def actions(change):
    return policy.infer({feature: change(row) for feature, row in step.items()} | {"seed": 3, "prompt": "go"})[
        "actions"
    ]


single = actions(lambda row: row)
assert single.dtype == np.float32 and single.shape == (16, 7)
for same in (lambda row: np.float32([row, row]), lambda row: [row.tolist()], lambda row: np.stack([-row, row, row])):
    assert (actions(same) == single).all()
assert (actions(lambda row: np.stack([-row, row])) != actions(lambda row: np.stack([row, -row]))).any()
assert (policy.infer(step | {"seed": np.int64(3), "other": [0] * 1_000_000})["actions"] == single).all()

errors = []
torn = {b"__ndarray__": True, b"data": b"1234", b"dtype": "<f4", b"shape": [2**40, 2**40]}
for bad in (np.zeros(3), np.zeros((0, 11)), step[STATE] * np.nan, "text", torn, [[1], [1, 2]]):
    try:
        policy.infer(step | {STATE: bad})
    except RuntimeError as error:
        errors.append(str(error).splitlines()[1])
for bad in ({"seed": -1}, {STATE: np.full(11, 3e38)}):
    try:
        assert np.isfinite(policy.infer(step | bad)["actions"]).all()
        errors.append("finite")
    except RuntimeError as error:
        errors.append(str(error).splitlines()[1])
for message in (b"\xc1", b"\x81\xa1a" + b"\x91" * 100_000, msgpack_numpy.packb({}), "text", bytes(17 << 20)):
    with connect(url) as client:
        client.recv()
        try:
            client.send(message)
            errors.append(client.recv(timeout=10))
        except ConnectionClosed:
            errors.append("closed")
try:
    connect(url, origin="http://localhost")
except InvalidStatus:
    errors.append("no browsers")

# One client says nothing, one talks nonsense, and one vanishes in the middle of a request.
address = urlparse(url)
silent, babbling = (socket.create_connection((address.hostname, address.port)) for _ in range(2))
babbling.sendall(b"nonsense\r\n\r\n")
vanishing = connect(url)
vanishing.socket.sendall(b"\x82\xfe\xff\xff")
vanishing.socket.shutdown(socket.SHUT_RDWR)
assert (actions(lambda row: row) == single).all()
print(json.dumps(errors))
