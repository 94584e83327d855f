"""An issue and its comments as a page."""

import re
from typing import Any

from searchweave import FetchResponse, Post, join_posts
from searchweave_github.api import PER_PAGE, Listing

# The other associations are those of people who have never contributed.
ROLES = ("OWNER", "MEMBER", "COLLABORATOR", "CONTRIBUTOR")


async def issue_page(issue: Any, listings: list[Listing]) -> FetchResponse:
    comments = sorted((each for listing in listings for each in listing.comments), key=lambda each: each["created_at"])
    opening = Post(f"Opened by {_byline(issue)}", issue.get("body") or "", f"issue-{issue.get('id', '')}")
    notes = [_left_out(listing) for listing in listings if listing.skipped or listing.has_more]
    if "pull_request" in issue:
        notes.append("the diff and the reviews' summaries are not included")
    posts = [opening, *map(_post, comments)]
    return await join_posts(issue["title"], _facts(issue), posts, url=issue.get("html_url"), notes=notes)


def _facts(issue: Any) -> str:
    state = issue["state"] + (f" ({reason.replace('_', ' ')})" if (reason := issue.get("state_reason")) else "")
    if merged := (issue.get("pull_request") or {}).get("merged_at"):
        state = f"merged on {merged[:10]}"
    labels = ", ".join(each if isinstance(each, str) else each["name"] for each in issue.get("labels") or [])
    facts = [f"{'Pull request' if 'pull_request' in issue else 'Issue'}: {state}", f"Comments: {issue['comments']}"]
    return " · ".join([*facts, f"Labels: {labels}"] if labels else facts)


def _post(comment: Any) -> Post:
    heading, text = f"Comment by {_byline(comment)}", comment.get("body") or ""
    if "path" in comment:
        heading += f", on {comment['path']}"
    if first := comment.get("in_reply_to_id"):  # It repeats the hunk of the comment that it answers.
        heading += f", in reply to #discussion_r{first}"
    elif hunk := comment.get("diff_hunk"):
        fence = "```" + max(re.findall("`+", hunk), key=len, default="")
        text = f"{fence}diff\n{hunk}\n{fence}\n\n{text}"
    return Post(heading, text, comment["html_url"].partition("#")[2])


def _byline(post: Any) -> str:
    login, role = (post.get("user") or {}).get("login", "a deleted user"), post.get("author_association")
    return f"{login}{f' ({role.lower()})' if role in ROLES else ''}, {post['created_at'][:10]}"


def _left_out(listing: Listing) -> str:
    kind = "comments on the diff" if "path" in listing.comments[0] else "comments"
    if listing.has_more:
        return f"only {len(listing.comments)} {kind} were read, and the latest were left out"
    return f"{listing.skipped:,} {kind} after the first {2 * PER_PAGE} were left out; the latest are included"
