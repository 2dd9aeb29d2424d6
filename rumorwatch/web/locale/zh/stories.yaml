Stories: 事件
Story: 事件
Story {}: 事件 {}
by authors in the last hour: 按最近一小时的作者数排序
by number of posts: 按帖子数排序
Largest first: 按规模排序
Fastest first: 按增速排序
Merge the ticked stories: 合并勾选的事件
Merge: 合并
Split: 拆分
merge: 合并
split: 拆分
into a new story: 成为新事件
Last hour: 最近一小时
Authors in the last hour: 最近一小时的作者
"{:,} ruled on": 已裁定 {:,} 条
No two posts of the last 72 hours tell the same story.: 最近 72 小时内没有讲述同一事件的帖子。
Wordings: 各种说法
Denials and doubts: 否认与质疑
seems to deny it: 似在否认
seems to ask about it: 似在求证
"Pictures: {}": 图片：{} 张
Comments that deny or doubt: 否认或质疑的评论
Posts over time: 帖子数随时间的变化
Nearest fact-checks: 最接近的辟谣记录
Link domains: 链接域名
"confirmed rumors: {}": 已确认谣言 {} 条
If it is a rumor, add the first ticked wording to the bank: 若是谣言，将勾选的第一种说法加入谣言库
The false claim, in one sentence: 用一句话写出不实说法
Add the claim to the bank: 将该说法加入谣言库
Number of another story that tells the same: 讲述同一说法的另一事件的编号
from story {} to story {}: 从事件 {} 移至事件 {}
This story was split from story {}.: 此事件拆分自事件 {}。
The stories are now one.: 事件已合并。
"{} authors posted this story within an hour, and it makes a claim": 一小时内有 {} 位作者发布此事件，且其中含有可核查的说法
"{} authors posted this story within an hour, and people doubt it": 一小时内有 {} 位作者发布此事件，且有人质疑
there is no such story; its posts may have been deleted: 没有这个事件，其帖子可能已被删除
"nothing would be left: near-copies stay together": 原事件将不剩任何帖子：近似副本会一起移动
choose at least two stories to merge: 请至少选择两个要合并的事件
tick at least one wording: 请至少勾选一种说法
the ticked posts changed after you opened the page: 未做任何更改：勾选的帖子在你打开页面后已有变化
These posts are still to be placed in a story.: 这些帖子尚未归入事件。
"Nothing moved: those posts were moved on or deleted.": 未移动任何帖子：它们已被移至别处或删除。
