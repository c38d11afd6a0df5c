"""What the title of a column means, in English or Korean."""

import re
import unicodedata
from functools import lru_cache
from typing import NamedTuple

# Where several titles mean one thing, the first wins. Past a bar they are of a weaker sort.
_WORDS = {
    "table_id": "tableid gameid matchid 테이블id 테이블아이디 테이블번호 경기id 경기아이디 경기번호"
    " 게임id 게임아이디 게임번호 대국번호 판번호 match table 테이블 경기 대국",
    "ended_at": "endedat 종료시각 종료시간 종료일시 종료일 종료 finishedat endtime ended finished"
    " playedat datetime timestamp 경기일시 일시 date gamedate matchdate dateplayed"
    " 날짜 경기날짜 경기일자 경기일 일자",
    "time": "time 시각 시간",
    "started_at": "startedat 시작시각 시작시간 시작일시 started",
    "game": "game gamename 종목 게임종류 게임명 게임이름 게임",
    "number": "number gamenumber gameno matchnumber matchno 회차 판",
    "order": "order no 번호 순번 순서 round 라운드",
    "rated": "rated 레이팅반영 레이팅적용 레이팅여부 랭킹전",
    "account": "account | accountid playerid userid memberid 계정 계정id 아이디 선수id 회원id |"
    " player username user member 플레이어 선수 선수명 참가자 참여자 사용자 유저 회원 p"
    " | teamid | team 팀",
    "rank": "rank place placement 순위 등수 최종순위",
    "score": "score points finalscore pts goals 점수 득점 최종점수 스코어 총점",
    "result": "result outcome won iswinner 결과 승패",
    "name": "name playername nickname 이름 닉네임 성명 별명",
    "ip": "ip ipaddress 아이피 ip주소 접속ip",
    "device": "device deviceid 기기 기기id 장치 디바이스",
}
NAMES = tuple(_WORDS)
SEAT_NAMES = ("account", "rank", "score", "name", "ip", "device")

SORT = 100  # The distance from one sort of title to the next.
_KNOWN = {
    word: (name, SORT * sort + place)
    for name, sorts in _WORDS.items()
    for sort, words in enumerate(sorts.split("|"))
    for place, word in enumerate(words.split())
}
_OF_A_SEAT = _KNOWN | {"id": _KNOWN["playerid"]}
_SIDES = ("home", "away", "white", "black", "홈", "원정", "백", "흑", *"abcdefgh")
WINNER = "winner"
_OUTCOMES = {WINNER: WINNER, "승자": WINNER, "우승자": WINNER, "loser": "loser", "패자": "loser"}
_SEAT_LABELS = {side: side for side in _SIDES} | _OUTCOMES
_PLACE_WORDS = {"st", "nd", "rd", "th", "place", "위", "등"}
_TOKEN = re.compile(r"[0-9]+|[a-z]+|[^\W0-9a-z_]+")
_REMARK = re.compile(r"\(.*\)|\[.*\]")
_LONGEST_TITLE = 200


class Meaning(NamedTuple):
    """``distance`` is 0 for the standard name, and grows as a title gets less certain.

    In a sheet with a row for each game, ``seat`` labels the columns of one player, and ``place``
    is the rank that a title such as "winner" or "2위" gives to whoever stands under it.
    """

    name: str
    distance: int = 0
    seat: str | None = None
    place: int | None = None


@lru_cache(maxsize=4096)
def meaning_of(title: str) -> Meaning | None:
    """
    >>> meaning_of(" Table ID").name, meaning_of("날짜").name, meaning_of("notes")
    ('table_id', 'ended_at', None)
    >>> [(each.name, each.seat) for each in map(meaning_of, ["선수 2", "player2_score"])]
    [('account', '2'), ('score', '2')]
    """
    for text in (title, _REMARK.sub(" ", title[:_LONGEST_TITLE])):
        tokens = _tokens(text)
        if known := _KNOWN.get("".join(tokens)):
            return Meaning(*known)
        if meaning := _of_one_seat(tokens):
            return meaning
    return None


def plain_title(title: str) -> str:
    """A title without its case, spacing and punctuation, unless that is all it has."""
    return "".join(_tokens(title)) or title.strip()


def read_mapping(text: str) -> tuple[str, str]:
    """Read ``NAME=TITLE``, or the reverse. Raises ValueError if neither side is a known name.

    >>> read_mapping("account=Who"), read_mapping("Who=account")
    (('account', 'Who'), ('account', 'Who'))
    """
    name, equals, title = (part.strip() for part in text.partition("="))
    if equals and name not in NAMES and (title in NAMES or not meaning_of(name)):
        name, title = title, name
    if not equals or not meaning_of(name):
        raise ValueError(
            f"{text!r} is not NAME=TITLE, where NAME is one of {', '.join(NAMES)},"
            " winner, loser, or a player's column such as player1 or score1"
        )
    return name, title


def _tokens(title: str) -> list[str]:
    text = unicodedata.normalize("NFKC", title[:_LONGEST_TITLE])
    return _TOKEN.findall(re.sub("(?<=[a-z])(?=[A-Z])", " ", text).casefold())


def _of_one_seat(tokens: list[str]) -> Meaning | None:
    labels = [token for token in tokens if token in _SEAT_LABELS or re.fullmatch("[0-9]+", token)]
    if len(labels) != 1:
        return None
    seat = _SEAT_LABELS.get(labels[0]) or str(int(labels[0]))
    words = [token.removeprefix("번") for token in tokens if token not in (labels[0], "번")]
    place = {WINNER: 1, "loser": 2}.get(seat)
    if seat.isdigit() and words and words[0] in _PLACE_WORDS:
        seat, place = f"place {seat}", int(seat)
        words = [word for word in words if word not in _PLACE_WORDS]
    if not words:
        return Meaning(*_KNOWN["p"], seat, place) if place or labels[0] in _SIDES[:8] else None
    name, distance = _OF_A_SEAT.get("".join(words), ("", 0))
    if not name and _KNOWN.get(words[0], ("",))[0] == "account":  # As in "player 1 score".
        name, distance = _OF_A_SEAT.get("".join(words[1:]), ("", 0))
    return Meaning(name, distance, seat, place) if name in SEAT_NAMES else None
