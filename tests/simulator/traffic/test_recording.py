import base64
import json
from urllib.parse import quote

import attrs
import pytest
import requests
from langchain_openai import ChatOpenAI

from pregelsim.simulator.traffic.credentials import Credentials, in_environment
from pregelsim.simulator.traffic.fake import anthropic_messages, openai_chat, openai_responses
from pregelsim.simulator.traffic.fake.replies import Reply
from pregelsim.simulator.traffic.matching import normalise
from pregelsim.simulator.traffic.messages import Request, Response, json_response
from pregelsim.simulator.traffic.recording import Player, Recorder, Turn
from pregelsim.simulator.traffic.site import Caller

URL = "https://api.example/v1"
KEY = "a1b2/c3d4+e5f6g7h8i9"


def digest(url=URL, body=b"", headers=(), method="POST", known=()):
    body = body if isinstance(body, bytes) else json.dumps(body).encode()
    return normalise(Request(method, url, headers, body), Credentials(known)).digest


def multipart(boundary):
    headers = [("Content-Type", f"multipart/form-data; boundary={boundary}")]
    return digest(body=f"--{boundary}\r\nx\r\n--{boundary}--".encode(), headers=headers)


def test_what_varies_for_no_reason_does_not_tell_requests_apart():
    assert digest(body=b'{"a": 1, "b": "\\u00e9"}') == digest(body='{"b":"é","a":1}'.encode())
    assert digest(URL + "?a=1&b=2") == digest(URL + "?b=2&a=1", headers=[("X-Retry-Count", "1")])
    assert digest(body={"api_key": "one"}) == digest(body={"api_key": "other"})
    assert digest(f"{URL}/bot{KEY}/send", known=[KEY]) == digest(f"{URL}/botdummy-1/send", known=["dummy-1"])
    assert multipart("3fa9") == multipart("77b0")
    chat = {"model": "m", "messages": []}
    assert digest(URL + "/chat/completions", chat) == digest(
        "http://gateway.example/v1/chat/completions", chat | {"stream_options": {}}
    )


def test_what_matters_does():
    digests = [
        digest(),
        digest(method="PUT"),
        digest("https://other.example/v1"),
        digest(body=[1, 2]),
        digest(body=[2, 1]),
        digest(body=b"\xff"),
        digest(body=b"\xfe"),
        digest(body={"user": "ann"}),
        digest(body={"user": "bob"}),
        digest(URL + "?key=alpha"),
        digest(URL + "?key=beta"),
        digest(body={"page_token": "a" * 20 + "1"}),
        digest(body={"page_token": "a" * 20 + "2"}),
    ]
    assert len(set(digests)) == len(digests)


def test_replies_follow_the_request_and_not_the_order(bench, provider):
    model = ChatOpenAI(model="gpt-4.1")
    recorded = bench.record(lambda: {text: model.invoke(text).text for text in "abc"})
    assert len(set(recorded.values())) == 3
    assert bench.replay(lambda: {text: model.invoke(text).text for text in "cbaab"}) == recorded
    with pytest.raises(bench.NotCovered, match=r"""has '.*"d".*' where the nearest .* has '.*"c".*'"""):
        bench.replay(lambda: model.invoke("d"))
    assert len(provider.requests) == 3


def test_equal_requests_keep_their_own_replies(bench, provider):
    model = ChatOpenAI(model="gpt-4.1")

    def visits(*names):
        replies = {}
        for execution, name in enumerate(names):
            bench.at = Caller(name, name, execution)
            replies[name] = [model.invoke("Sample.").text for _ in range(2)]
        return replies

    recorded = bench.record(lambda: visits("left", "right", "left"))
    assert len({*recorded["left"], *recorded["right"]}) == len(provider.requests) == 4
    assert bench.replay(lambda: visits("right", "left", "right"), faults=[None, "429"]) == recorded


def test_an_outage_that_a_retry_got_past_is_not_recorded(bench, provider):
    answer, outages = provider.answer, [json_response({}, 503)]
    provider.answer = lambda *request: outages.pop() if outages else answer(*request)
    bench.record(lambda: ChatOpenAI(model="gpt-4.1").invoke("Hello."))
    assert [exchange.status for exchange in bench.recorder.exchanges()] == [200]


def taped(request, response, known=()):
    credentials = Credentials(known)
    recorder, normal = Recorder(credentials), normalise(request, credentials)
    recorder.add(request, normal, Turn(), response)
    (exchange,) = recorder.exchanges()
    return json.dumps(attrs.asdict(exchange)), Player([exchange]).find(normal, Turn())


def echo(text):
    return Response(200, [("x-debug", text)], json.dumps({"you sent": text}).encode())


BASIC = base64.b64encode(f"ann:{KEY}".encode()).decode()
PLACES = {
    "bearer": (Request("GET", URL, [("Authorization", f"Bearer {KEY}")]), echo(KEY)),
    "header": (Request("GET", URL, [("X-Goog-Api-Key", KEY)]), echo(quote(KEY, safe=""))),
    "basic": (Request("GET", URL, [("Authorization", f"Basic {BASIC}")]), echo(f"{KEY} {BASIC}")),
    "cookie": (Request("GET", URL, [("Cookie", f"theme=dark; sid={KEY}")]), echo(KEY)),
    "query": (Request("GET", f"{URL}?q=1&key={quote(KEY, safe='')}"), echo(KEY)),
    "userinfo": (Request("GET", f"https://ann:{quote(KEY, safe='')}@api.example/"), echo(KEY)),
    "json": (Request("POST", URL, body=json.dumps({"auth": {"apiKey": KEY}}).encode()), echo(KEY)),
    "form": (Request("POST", URL, body=f"a=1&client_secret={quote(KEY, safe='')}".encode()), echo(KEY)),
    "issued": (Request("POST", URL), json_response({"access_token": KEY, "again": KEY})),
    "set-cookie": (Request("GET", URL), Response(200, [("Set-Cookie", f"sid={KEY}")], KEY.encode())),
    "redirect": (Request("GET", URL), Response(302, [("Location", f"{URL}?X-Amz-Signature={KEY}")])),
}


@pytest.mark.parametrize("place", PLACES)
def test_a_credential_is_found_by_where_it_stands(place):
    text, response = taped(*PLACES[place])
    assert "e5f6g7h8i9" not in text and BASIC not in text
    assert response.status == PLACES[place][1].status


def test_a_credential_from_the_environment_is_removed_from_anywhere():
    known = list(
        in_environment({"BOT_TOKEN": KEY, "DATABASE_URL": "postgres://ann:hunter2@db/x", "A": "plain-1"})
    )
    request = Request("POST", f"{URL}/bot{KEY}/send", body=b"hunter2 plain-1")
    text, response = taped(request, Response(200, (), b"\xff" + KEY.encode()), known)
    assert KEY not in text and "hunter2" not in text and "plain-1" in text
    assert response.body == b"\xffREDACTED"


@pytest.mark.parametrize("dialect", [openai_chat, openai_responses, anthropic_messages])
def test_a_credential_is_removed_from_a_stream_that_spells_it_out(dialect):
    stream = dialect.respond({"model": "m", "stream": True}, Reply("1", f"Your key is {KEY}, I think."))
    assert KEY[4:12].encode() in stream.body
    text, response = taped(Request("POST", URL, [("x-api-key", KEY)]), stream)
    assert KEY[4:12] not in text and "REDACTED" in text and len(response.chunks()) == len(stream.chunks())


def test_a_token_that_is_issued_and_then_used_replays(bench, provider):
    provider.answer = lambda path, body: json_response({"access_token": KEY} if path == "/token" else body)

    def work():
        auth = {"x-api-key": provider.key}
        token = requests.post(provider.url + "/token", headers=auth).json()["access_token"]
        return requests.post(provider.url + "/use", json={"with": token}, headers=auth).json()

    assert bench.record(work) == {"with": KEY}
    assert bench.replay(work) == {"with": "REDACTED"}
