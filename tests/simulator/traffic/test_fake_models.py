"""The real SDKs, talking to the fake providers."""

import datetime
import enum
import functools
import uuid
from typing import Annotated, Literal

import jsonschema
import pytest
from langchain_anthropic import ChatAnthropic
from langchain_core.messages import HumanMessage, ToolMessage
from langchain_core.tools import tool
from langchain_openai import ChatOpenAI, OpenAIEmbeddings
from pydantic import BaseModel, Field

from pregelsim.simulator.choices import Choices
from pregelsim.simulator.traffic.fake.schemas import instance

pytestmark = pytest.mark.usefixtures("provider")

MODELS = {
    "chat": lambda **options: ChatOpenAI(model="gpt-4.1", **options),
    "responses": lambda **options: ChatOpenAI(model="gpt-4.1", use_responses_api=True, **options),
    "messages": lambda **options: ChatAnthropic(model="claude-sonnet-4-5", **options),
}
every_api = pytest.mark.parametrize("model", MODELS.values(), ids=MODELS)


class Verdict(BaseModel):
    """A decision."""

    route: Literal["refund", "escalate", "close"]
    urgent: bool


@tool
def lookup(order: int, field: Literal["price", "status"]) -> str:
    """Look up an order."""
    return "found"


@every_api
@pytest.mark.parametrize("method", ["json_schema", "function_calling"])
def test_structured_output_fits_its_schema_streamed_or_not(model, method, bench):
    for streaming in (False, True):
        ask = model(streaming=streaming).with_structured_output(Verdict, method=method)
        assert isinstance(bench.fake(functools.partial(ask.invoke, "Decide.")), Verdict)


@every_api
def test_text_is_streamed_in_pieces(model, bench):
    async def work():
        return [chunk.text async for chunk in model().astream("Hello.")]

    pieces = bench.fake(work)
    assert "".join(pieces).startswith("This is fake reply") and len(list(filter(None, pieces))) > 2


@every_api
def test_a_tool_loop_varies_with_the_seed_and_ends(model, bench):
    bound = model(streaming=True).bind_tools([lookup])

    def converse():
        messages, counts = [HumanMessage("Where is it?")], []
        while calls := (reply := bound.invoke(messages)).tool_calls:
            messages += [reply, *(ToolMessage(lookup.invoke(c["args"]), tool_call_id=c["id"]) for c in calls)]
            counts.append(len(calls))
        return tuple(counts)

    conversations = {bench.fake(converse, seed) for seed in range(6)}
    assert len(conversations) > 2 and max(map(len, conversations)) <= 3


def test_choices_go_by_the_request_and_not_by_its_order(bench):
    ask = MODELS["chat"]().with_structured_output(Verdict)
    forwards = bench.fake(lambda: {text: ask.invoke(text) for text in "abcdefghij"})
    assert forwards == bench.fake(lambda: {text: ask.invoke(text) for text in "jihgfedcba"})
    assert {verdict.route for verdict in forwards.values()} == {"refund", "escalate", "close"}
    assert {verdict.urgent for verdict in forwards.values()} == {True, False}


def test_the_time_of_day_in_a_prompt_does_not_change_its_reply(bench):
    model = MODELS["chat"]()
    early, late, other = (
        bench.fake(functools.partial(model.invoke, prompt)).text
        for prompt in ("It is 09:00:00.", "It is 09:00:01.250.", "It was 09:00:00.")
    )
    assert early == late != other


@every_api
def test_the_choice_of_tool_is_obeyed(model, bench):
    def calls(seed, **options):
        bound = model().bind_tools([lookup, Verdict], **options)
        return [call["name"] for call in bench.fake(lambda: bound.invoke("Go."), seed).tool_calls]

    for seed in range(3):
        assert calls(seed, tool_choice="lookup") == ["lookup"]
        assert len(calls(seed, tool_choice="any", parallel_tool_calls=False)) == 1


@every_api
@pytest.mark.parametrize("call", ["invoke", "ainvoke"])
def test_the_retries_of_the_sdk_run_in_virtual_time(model, call, bench):
    work = functools.partial(getattr(model(), call), "Hello.")
    plain = bench.fake(work).text
    assert bench.fake(work, faults=["429", "500"]).text == plain
    assert bench.gates == 3 and 1 < bench.seconds < 2 and not bench.switchboard.answer_lost
    with pytest.raises(Exception, match="injected this 500"):
        bench.fake(work, faults=["500"] * 3)
    assert bench.switchboard.answer_lost


@every_api
def test_a_stream_breaks_off_after_some_of_its_text(model, bench):
    seen = []
    with pytest.raises(Exception, match=r"closed before the end|Connection error"):
        bench.fake(lambda: [seen.append(chunk.text) for chunk in model().stream("Hi.")], faults=["cut"])
    assert "".join(seen).startswith("This is") and not "".join(seen).endswith(".")


def test_embeddings_depend_on_their_text(bench):
    embeddings = OpenAIEmbeddings(check_embedding_ctx_length=False, dimensions=8)
    a, b, again = bench.fake(lambda: embeddings.embed_documents(["a", "b", "a"]))
    assert a == again != b and len(a) == 8


class Colour(enum.Enum):
    RED = "red"
    BLUE = "blue"


class Tree(BaseModel):
    children: list["Tree"]
    sibling: "Tree | None"


class Awkward(BaseModel):
    colour: Colour
    tree: Tree
    share: float = Field(gt=0, lt=0.01)
    debt: int = Field(lt=-5)
    dozen: int = Field(gt=12, le=36, multiple_of=12)
    code: str = Field(pattern=r"^[A-Z]{3}-\d{4}$")
    short: str = Field(max_length=3)
    long: str = Field(min_length=40)
    day: datetime.date
    moment: datetime.datetime
    id: uuid.UUID
    pair: tuple[int, bool]
    tags: Annotated[set[Literal["a", "b"]], Field(min_length=2)]
    scores: dict[str, float]
    either: int | list[str] | None = None


def test_made_up_values_fit_awkward_schemas():
    schema = Awkward.model_json_schema()
    validator = jsonschema.Draft202012Validator(schema)
    for seed in range(50):
        value = instance(schema, Choices.from_seed(seed))
        validator.validate(value)
        Awkward.model_validate(value)
