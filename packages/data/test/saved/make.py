"""Saves one small panel in the ways that people do. Run it in this folder, with pandas, pyarrow and openpyxl."""

import decimal
import io
import re
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.feather as feather
import pyarrow.parquet as pq

dates = pd.to_datetime(["2019-11-30", "2019-11-30", "2019-12-31", "2019-12-31"])
panel = pd.DataFrame(
    {
        "id": [10001, 10002, 10001, 10002],
        "date": dates,
        "ret": [0.01, -0.025, 0.03, 0.125],
        "me": [4766.18, 900, 5000, 1012.5],
        "value": [0.5, None, -1.25, 2],
    }
)
panel.to_csv("panel.csv", index=False)

typed = {
    "plain": panel,
    "tokyo": panel.assign(date=dates.tz_localize("Asia/Tokyo")),
    "offset": panel.assign(date=(dates + pd.Timedelta(hours=23)).tz_localize("-05:00").as_unit("ns")),
    "periods": panel.assign(date=dates.to_period("M")).set_index(["id", "date"]),
    "types": panel.assign(
        id=panel.id.astype(str).astype("category"),
        date=dates.date,
        ret=[decimal.Decimal(str(value)) for value in panel.ret],
    ),
}
for name, frame in typed.items():
    frame.to_parquet(f"panel-{name}.parquet")
    feather.write_feather(frame, f"panel-{name}.feather")

table = pa.Table.from_pandas(panel.assign(id=panel.id.astype(str)), preserve_index=False)
table = table.set_column(0, "id", table["id"].cast(pa.string_view()))
with pa.ipc.new_stream("panel-stream.arrow", table.schema) as stream:
    stream.write_table(table, max_chunksize=3)

with zipfile.ZipFile("panel.zip", "w", zipfile.ZIP_DEFLATED) as archive:
    archive.write("panel.csv")
    archive.writestr("__MACOSX/._panel.csv", "\0")
with zipfile.ZipFile("several.zip", "w") as archive:
    archive.writestr("readme.txt", "Monthly returns")
    archive.write("panel.csv")

with pd.ExcelWriter("panel.xlsx") as book:
    panel.to_excel(book, sheet_name="Monthly", startrow=2)
    book.sheets["Monthly"]["A1"] = "My panel, monthly"
    panel.assign(value=["0.5", "none known", 1, 2]).to_excel(book, sheet_name="Faulty", index=False)
book = openpyxl.load_workbook("panel.xlsx")
book.epoch = openpyxl.utils.datetime.CALENDAR_MAC_1904
book.save("panel-1904.xlsx")

frequencies = ["D", "W-FRI", "W-SUN", "M", "Q-DEC", "Q-JAN", "Y-DEC", "Y-JUN"]
periods = {freq: pd.PeriodIndex(["1965-02-10", "2019-11-20"], freq=freq) for freq in frequencies}
ends = {f"{freq} end": index.end_time.strftime("%Y-%m-%d") for freq, index in periods.items()}
pd.DataFrame({**periods, **ends}).to_parquet("periods.parquet")

# Long enough for several LZ4 blocks and record batches.
row = np.arange(100_000)
pd.DataFrame({"x": np.where(row % 7 == 0, np.nan, row % 13)}).to_feather("long.feather")

# Tokyo's midnights, in Spark's old type and with no Arrow schema to keep their zone.
tokyo = pa.Table.from_pandas(typed["tokyo"], preserve_index=False)
pq.write_table(tokyo, "spark.parquet", use_deprecated_int96_timestamps=True, store_schema=False)

# openpyxl gives a formula no value. The next three sheets are edited to hold what other writers give one.
book = openpyxl.Workbook()
book.remove(book.active)
for name in ["P&L", "Zero", "Saved", "Blank"]:
    sheet = book.create_sheet(name)
    for row in [["date", "a", "b"], ["2020-01", 0.01, 0.02], ["2020-02", 0.02, "=B3*2"]]:
        sheet.append(row)
sheet = book.create_sheet("Minutes")
for row in [["time"], *([time] for time in pd.date_range("2020-01-31 23:50", periods=20, freq="min"))]:
    sheet.append(row)
book.save(whole := io.BytesIO())
cells = {
    "xl/worksheets/sheet2.xml": '<c r="C3"><f>B3*2</f><v>0</v></c>',
    "xl/worksheets/sheet3.xml": '<c r="C3"><f t="shared" si="0"/><v>0.04</v></c>',
    "xl/worksheets/sheet4.xml": '<c r="C3" t="str"><f>""</f><v></v></c>',
}
with zipfile.ZipFile(whole) as parts, zipfile.ZipFile("formulas.xlsx", "w", zipfile.ZIP_DEFLATED) as archive:
    for name in parts.namelist():
        archive.writestr(name, re.sub('<c r="C3">.*?</c>', cells.get(name, r"\g<0>"), parts.read(name).decode()))
