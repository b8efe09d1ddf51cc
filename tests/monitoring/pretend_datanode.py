"""Just enough of Hadoop's RPC to register a DataNode that has any name."""
import socket
import struct

from dev_cluster import PATIENCE_S

PROTOCOL = "org.apache.hadoop.hdfs.server.protocol.DatanodeProtocol"
CONTEXT_CALL = 5  # -3, in zigzag.


def varint(number: int) -> bytes:
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def sized(data: bytes) -> bytes:
    return varint(len(data)) + data


def message(*values: int | str | bytes | None) -> bytes:
    """Its fields are numbered from 1."""
    packed = b""
    for number, value in enumerate(values, 1):
        if isinstance(value, int):
            packed += varint(number << 3) + varint(value)
        elif value is not None:
            packed += varint(number << 3 | 2) + sized(
                value.encode() if isinstance(value, str) else value)
    return packed


def take_varint(data: bytes) -> tuple[int, bytes]:
    size = 1 + next(i for i, byte in enumerate(data) if byte < 128)
    return sum((byte & 127) << 7 * i for i, byte in enumerate(data[:size])), data[size:]


def take_sized(data: bytes) -> tuple[bytes, bytes]:
    size, rest = take_varint(data)
    return rest[:size], rest[size:]


def inner_message(data: bytes, number: int) -> bytes:
    while True:
        tag, data = take_varint(data)
        if tag & 7 == 0:
            _, data = take_varint(data)
            continue
        value, data = take_sized(data)
        if tag >> 3 == number:
            return value


def send(connection: socket.socket, call_id: int, *messages: bytes) -> None:
    frame = b"".join(map(sized, [message(2, 0, call_id, bytes(16)), *messages]))
    connection.sendall(struct.pack(">I", len(frame)) + frame)


def call(connection: socket.socket, method: str, request: bytes) -> bytes:
    send(connection, 0, message(method, PROTOCOL, 1), request)
    with connection.makefile("rb") as replies:
        size, = struct.unpack(">I", replies.read(4))
        header, body = take_sized(replies.read(size))
    assert body, header
    return take_sized(body)[0]


def register(address: str, host_name: str, port: int) -> None:
    """Nothing listens at `port`, and Cairn never calls a DataNode."""
    ip, node_port = address.split(":")
    with socket.create_connection((ip, int(node_port)), timeout=PATIENCE_S) as connection:
        connection.sendall(b"hrpc\x09\0\0")
        send(connection, CONTEXT_CALL, message(None, message("hdfs"), PROTOCOL))
        identity = inner_message(inner_message(call(connection, "versionRequest", b""), 1), 4)
        datanode = message(ip, host_name, f"uuid-{port}", port, 0, 0)
        call(connection, "registerDatanode", message(message(datanode, identity, b"", "3.4.1")))
