"""Runs moto's server with the repairs that barlake's tests need."""

import copy
import functools
import io
import logging
import sys
import threading
from collections import defaultdict
from unittest.mock import MagicMock


def refuse_other_hosts(event, arguments):
    """As loopback.cjs does for Node. The hook runs before the call that it is told of."""
    if event in ("socket.connect", "socket.sendto") and isinstance(arguments[1], tuple):
        host = arguments[1][0]
    elif event in ("socket.getaddrinfo", "socket.gethostbyname", "socket.gethostbyaddr"):
        host = arguments[0]
    else:
        return
    if host not in (None, "localhost", "127.0.0.1", "::1"):
        raise PermissionError(f"Tests may reach only loopback, not {host}.")


sys.addaudithook(refuse_other_hosts)

for module in ("", ".validation", ".validation.exceptions"):
    sys.modules["openapi_spec_validator" + module] = MagicMock()  # only API Gateway uses it

from moto.cloudformation import responses as cloudformation
from moto.cloudformation.models import ChangeSet
from moto.core.config import default_user_config
from moto.dynamodb.models.table import Table
from moto.s3.models import FakeKey
from moto.s3.responses import S3Response
from moto.server import DomainDispatcherApplication, main
from moto.stepfunctions.models import StateMachine

default_user_config["lambda"]["use_docker"] = False
logging.getLogger("werkzeug").setLevel(logging.ERROR)

# A state machine holds a lock once it has run, and then cannot be copied.
StateMachine.__deepcopy__ = lambda self, memo: copy.copy(self)

# Each listing of versions copies the whole bucket, to read it.
FakeKey.__deepcopy__ = lambda self, memo: self

# Each request for a range copies the whole object, which is then kept at hand.
read_value = FakeKey.value.fget
read_large = functools.lru_cache(maxsize=3)(read_value)
FakeKey.value = FakeKey.value.getter(lambda key: (read_large if key.size > 2**24 else read_value)(key))


def join_chunks(_, body):
    """The body of a streamed upload. moto's own way takes time that grows with the square of its size."""
    stream, chunks = io.BytesIO(body or b""), []
    while size := int(stream.readline().strip() or b"0", 16):
        chunks.append(stream.read(size))
        stream.readline()
    return b"".join(chunks)


S3Response._handle_encoded_body = join_chunks


def copy_table(table, memo):
    """Each transaction copies the whole table, to roll back to. Puts replace items, so those can be shared."""
    twin = copy.copy(table)
    twin.items = defaultdict(dict, {key: copy.copy(items) for key, items in table.items.items()})
    return twin


Table.__deepcopy__ = copy_table

# It finds the bucket in the path of a template's address only when the host is called localhost. Nothing is fetched.
read_template = cloudformation.get_stack_from_s3_url
cloudformation.get_stack_from_s3_url = lambda url, **rest: read_template(url.replace("127.0.0.1", "localhost"), **rest)


def apply_change_set(change_set, apply=ChangeSet.apply):
    """A stack made by a change set gets neither its outputs nor its description."""
    apply(change_set)
    stack = change_set.stack
    stack.template_dict = change_set.template_dict
    stack.description = stack.template_dict.get("Description")
    stack.output_map = stack._create_output_map()


ChangeSet.apply = apply_change_set

# Conditional writes are atomic only if requests are served one at a time.
lock, serve = threading.Lock(), DomainDispatcherApplication.__call__


def serve_alone(application, environ, respond):
    # A body is taken in first, since its sender may be reading it from another object.
    length = -1 if environ.get("wsgi.input_terminated") else int(environ.get("CONTENT_LENGTH") or 0)
    environ["wsgi.input"] = io.BytesIO(environ["wsgi.input"].read(length))
    with lock:
        return serve(application, environ, respond)


DomainDispatcherApplication.__call__ = serve_alone

if __name__ == "__main__":
    main()
