import asyncio
import functools
import http.client
import json
import urllib.request

import aiohttp
import httpx
import pytest
import requests
import urllib3

from pregelsim.simulator.traffic.clients import intercepting

AUTH = {"authorization": "Bearer mock-key-1234"}
ASK = {"query": "żółw"}


def by_httpx(library):
    def post(url):
        return library.post(url, json=ASK, headers=AUTH, verify=False).raise_for_status().json()

    return post


def by_async_httpx(library):
    async def post(url):
        async with library.AsyncClient(verify=False) as client:
            return (await client.post(url, json=ASK, headers=AUTH)).raise_for_status().json()

    return post


def by_requests(url):
    response = requests.post(url, json=ASK, headers=AUTH, timeout=5)
    response.raise_for_status()
    return response.json()


def by_urllib(url):
    with urllib.request.urlopen(urllib.request.Request(url, json.dumps(ASK).encode(), AUTH)) as response:
        return json.load(response)


async def by_aiohttp(url):
    async with aiohttp.ClientSession(raise_for_status=True) as session:
        return await (await session.post(url, json=ASK, headers=AUTH)).json()


httpx2 = pytest.importorskip("httpx2")
CLIENTS = {
    "httpx": (by_httpx(httpx), httpx.RemoteProtocolError),
    "httpx async": (by_async_httpx(httpx), httpx.RemoteProtocolError),
    "httpx2": (by_httpx(httpx2), httpx2.RemoteProtocolError),
    "httpx2 async": (by_async_httpx(httpx2), httpx2.RemoteProtocolError),
    "requests": (by_requests, requests.exceptions.ChunkedEncodingError),
    "urllib": (by_urllib, http.client.IncompleteRead),
    "aiohttp": (by_aiohttp, aiohttp.ClientPayloadError),
}


@pytest.mark.parametrize("client", CLIENTS)
def test_each_library_records_replays_and_fails_in_its_own_way(client, bench, provider):
    post, broken = CLIENTS[client]
    work = functools.partial(post, provider.url + "/search")
    answer = {"results": ["Result 1 on żółw."]}

    assert bench.record(work) == answer
    assert bench.replay(work) == answer
    assert bench.gates == 1
    with pytest.raises(Exception, match="429"):
        bench.replay(work, faults=["429"])
    with pytest.raises(broken):
        bench.replay(work, faults=["cut"])
    assert provider.requests == [("/search", ASK)]


@pytest.mark.parametrize("client", CLIENTS)
def test_a_request_that_was_not_recorded_stops_its_caller(client, bench, provider):
    bench.record(lambda: None)
    with pytest.raises(bench.NotCovered, match="nothing like it was recorded"):
        bench.replay(functools.partial(CLIENTS[client][0], provider.url.replace("http", "https") + "/search"))
    assert provider.requests == []


def test_a_recording_made_with_one_library_serves_another(bench, provider):
    url = provider.url + "/search"
    assert bench.record(lambda: by_requests(url)) == bench.replay(functools.partial(by_aiohttp, url))


def test_the_retries_of_urllib3_run_in_virtual_time(bench, provider):
    def work():
        retry = urllib3.Retry(3, backoff_factor=20, status_forcelist=[500], allowed_methods=None)
        with requests.Session() as session:
            session.mount("http://", requests.adapters.HTTPAdapter(max_retries=retry))
            return session.post(provider.url + "/search", json=ASK, headers=AUTH).json()

    assert bench.record(work) == bench.replay(work, faults=["500", "500"])
    assert (bench.gates, bench.seconds) == (3, 40)


def test_one_async_client_records_several_calls(bench, provider):
    async def work():
        async with httpx.AsyncClient(base_url=provider.url, headers=AUTH, verify=False) as client:
            responses = await asyncio.gather(*(client.post("/search", json={"query": q}) for q in "abc"))
        return [response.json()["results"] for response in responses]

    assert bench.record(work) == [["Result 1 on a."], ["Result 2 on b."], ["Result 3 on c."]]


def test_calls_outside_a_world_are_left_alone(provider):
    url = provider.url + "/search"
    with intercepting(line=None):
        by_requests(url)
    by_requests(url)
    assert len(provider.requests) == 2
