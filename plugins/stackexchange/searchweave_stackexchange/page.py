"""A question and its answers as a page."""

import html
import re
from datetime import UTC, datetime
from typing import Any

from searchweave import FetchResponse, Post, join_posts
from searchweave_direct import convert

# The API's HTML is sanitised, so its tags have one spelling.
_IMAGE = re.compile(r'(?:<a href="([^"]*)"[^<>]*>)?<img ([^<>]*)>(?(1)</a>)')
_CODE_TEXT = re.compile(r"(?<=<code>)[^<]+")
# Noncharacters stand in for the spaces in code, which a converter of pages would tidy.
_SPACES, _STAND_INS = " \t\xa0", "\ufdd0\ufdd1\ufdd2"


async def question_page(url: str, site: str, question: Any, answers: list[Any]) -> FetchResponse:
    posts = [Post(f"Question {_byline(question)}", await _markdown(question["body"], url), "question")]
    for answer in answers:
        kind = "Accepted answer" if answer.get("is_accepted") else "Answer"
        posts.append(Post(f"{kind} {_byline(answer)}", await _markdown(answer["body"], url), str(answer["answer_id"])))
    facts = [f"Site: {site}", f"Answers: {question['answer_count']}", f"Tags: {', '.join(question.get('tags', []))}"]
    if reason := question.get("closed_reason"):
        facts.append(f"Closed: {html.unescape(reason)}")
    notes = ["comments are not included"]
    if (left_out := question["answer_count"] - len(answers)) > 0:
        notes.append(f"left out {left_out} of {question['answer_count']} answers, those with the lowest scores")
    return await join_posts(html.unescape(question["title"]), " · ".join(facts), posts, notes=notes)


def _byline(post: Any) -> str:
    """The posts' licence asks for their authors' names and its own."""
    author = html.unescape((post.get("owner") or {}).get("display_name") or "an unknown user")
    edited = f"edited {_day(post['last_edit_date'])}" if post.get("last_edit_date") else None
    facts = [f"by {author}", _day(post["creation_date"]), edited, f"score {post['score']}", post.get("content_license")]
    return ", ".join(filter(None, facts))


def _day(seconds: int) -> str:
    return datetime.fromtimestamp(seconds, UTC).date().isoformat()


async def _markdown(body: str, url: str) -> str:
    """All of a post is content, so it is taken whole, with its pictures' addresses."""
    if not body.strip():
        return ""
    body = _IMAGE.sub(_link_to_image, body)
    body = _CODE_TEXT.sub(lambda code: code[0].translate(str.maketrans(_SPACES, _STAND_INS)), body)
    page = await convert(url, "text/html; charset=utf-8", f"<html><body>{body}".encode(errors="replace"))
    return (page.full.text if page.full else page.content).translate(str.maketrans(_STAND_INS, _SPACES))


def _link_to_image(image: re.Match[str]) -> str:
    attributes = dict(re.findall(r'(\w+)="([^"]*)"', image[2]))
    label = f"Image: {attributes['alt']}" if attributes.get("alt") else "Image"
    source, target = attributes.get("src", ""), image[1]
    link = f'<a href="{source}">{label}</a>'
    return link if target in (None, source) else f'{link} (<a href="{target}">link</a>)'
