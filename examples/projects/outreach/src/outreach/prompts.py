from datetime import date, datetime

# Dated once, at import.
PLANNER = f"Today is {date.today():%A, %d %B %Y}. Plan the research for this request."


def dated(instructions):
    return f"It is now {datetime.now():%Y-%m-%d %H:%M}. {instructions}"
