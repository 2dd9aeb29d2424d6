# The console in Chinese. A test checks that every text of the templates is here.
Feed: 动态
Queue: 审核队列
Bank: 谣言库
Log: 日志
Models: 模型
Dead letters: 死信
Accounts: 账号
Sign in: 登录
Sign out: 退出

alert: 告警
review: 待审
pass: 通过
unscored: 未评分
match: 命中谣言库
rumor: 谣言
not-rumor: 非谣言
unsure: 存疑
allowed: 白名单
text: 正文
image: 图片
ocr: 图中文字
comments: 评论
viewer: 只读
moderator: 审核员
admin: 管理员
undo: 撤销
allow: 加入白名单
bank-add: 加入谣言库
bank-remove: 移出谣言库
retry: 重试死信
discard: 丢弃死信
skip: 跳过
delete: 删除帖子
promote: 上线模型
rollback: 回滚模型
shadow: 影子模型
account: 修改账号
account-add: 添加账号
account-password: 重设密码
account-role: 修改角色
account-token: 签发令牌
account-revoke: 吊销令牌
account-remove: 删除账号

Live feed: 实时动态
Pause: 暂停
Export CSV: 导出 CSV
Words, text in images, author or post id: 正文、图中文字、作者或帖子编号
Paused while you point at it: 鼠标停在列表上，已暂停刷新
Similar posts: 相似帖子
Scored: 评分于
Posted from: 发布时间起
Posted before: 发布时间止
Decision: 判定
Ruling: 人工结论
Source: 来源
any: 全部
From: 起
Until: 止
Search: 搜索
The console cannot be reached, or you are signed out. What you see is not current.: 无法连接控制台，或登录已失效。当前内容不是最新的。
Verdicts in the last minute: 最近一分钟的判定
Lag from posting to verdict: 从发帖到判定的延迟
"{:.1f} s": "{:.1f} 秒"
"{:.0f} min": "{:.0f} 分钟"
"{:.0f} h": "{:.0f} 小时"
"{:.0f} days": "{:.0f} 天"
Alerts in the last hour: 最近一小时的告警
and {} held back: 另有 {} 条限流中
Waiting for review: 等待审核
Score: 分数
Post: 帖子
Time: 时间
Older: 更早
No post matches.: 没有符合条件的帖子。
No posts yet. They appear here as they are scored.: 还没有帖子。帖子评分后会显示在这里。
(an image): （图片）
matches the bank: 命中库中条目

Review queue: 审核队列
Take the next: 领取下一条
Spread: 传播
"{:.0f} lately": 近期 {:.0f} 条
claimed by {}: 已由 {} 领取
claimed by you: 已由你领取
Claim: 领取
Nothing is waiting for review.: 没有等待审核的帖子。
Posts that a moderator was unsure of: 审核员标为存疑的帖子
Undo: 撤销
skipped by you: 你已跳过

On the allow list: 在白名单中
"How much a word counted:": 词的权重：
less: 小
more: 大
A score ranks posts; it is not a finding of fact.: 分数只用于排序，不是事实认定。
All {} comments, in full: 查看全部 {} 条评论
Back to the post: 返回帖子
No comments.: 没有评论。
More: 更多
Known rumor: 已知谣言
They share only a picture.: 两者只有图片相同。
"Distance: {}": 距离：{}
Images: 图片
Show: 显示
Attention and text boxes: 注意力与文字框
Image {}: 第 {} 张图片
No text was read in it.: 未识别出文字。
Comments: 评论
Rumor: 谣言
Not a rumor: 非谣言
Unsure: 存疑
Skip: 跳过
Note: 备注
Source link: 来源链接
Score as evidence came: 分数随证据的变化
Id: 编号
Author: 作者
Link: 链接
Posted: 发布于
Edited: 编辑于
Model: 模型

Known rumors and allowed posts: 已知谣言与白名单
Add an entry: 添加条目
The post's text: 帖子正文
"It is true: put it on the allow list": 内容属实：加入白名单
Add: 添加
Kind: 类别
"images: {}": "{} 张图片"
Remove: 删除
Remove it?: 确定删除？
No entries.: 没有条目。

Who decided what: 操作日志
Post id: 帖子编号
Who: 操作人
All {} posts: 全部 {} 条帖子
since deleted: 已被删除
The posts that it covered: 此操作涉及的帖子
The post as it is now: 帖子现状
Nothing in the log matches.: 没有符合条件的记录。
What: 操作
"On": 对象
and {} more: 等另外 {} 条
Nobody has decided anything yet.: 还没有人工结论。

Precision by model: 各模型的精确率
Live: 线上模型
In shadow: 影子模型
Alert from: 告警阈值
Review from: 待审阈值
It said: 模型判定
Share that were rumors: 确为谣言的比例
From moderators' decisions. A cluster that was ruled at one stroke counts once.: 依据审核员的结论。整簇一次处理的只计一次。

Its post was deleted, and its record with it.: 帖子已删除，记录也已一并清除。
The record. You can correct it here.: 原始记录，可在此修改。
These records could not be taken in. Correct one and retry it, or discard it.: 这些记录未能导入。可以修改后重试，或将其丢弃。
Download the record: 下载记录
The corrected file: 修改后的文件
This is an outgoing message that its receiver refused. Retry sends it again as it is.: 这是被接收方拒收的外发消息。重试会原样再发一次。
dead letter {} is an outgoing message, and cannot be edited: 死信 {} 是外发消息，不能修改
Retry: 重试
Discard: 丢弃
Discard it for good?: 确定永久丢弃？
Dead letter {} is taken in.: 死信 {} 已导入。
Dead letter {} is sent again; if it fails, it comes back here.: 死信 {} 已重新发送；若再次失败，会回到这里。
Dead letter {} is discarded.: 死信 {} 已丢弃。
there is no dead letter {}, or its post was deleted: 没有死信 {}，或其帖子已被删除
"dead letter {} is still bad: {reason}": 死信 {} 仍然有误：{reason}
No record has been set aside.: 没有死信。

"Send a token with each request:": 每个请求都要带上令牌：
"A token has the role of its account. An admin makes one here:": 令牌的权限与所属账号的角色相同。管理员可在此创建：
"On the server, this prints one:": 也可以在服务器上运行：
needs the role {}: 需要{}角色
needs no token: 无需令牌
required: 必填
at most {:,}: 上限 {:,}
Body: 请求体
Answer: 响应

Back: 返回
"What you wrote, to copy:": 你填写的内容，可复制：
you were signed out, so nothing was saved; sign in and do it again: 登录已失效，刚才的操作未保存；请登录后重试
this needs the role {reason}: 此操作需要{reason}角色
there is no thumbnail of this image: 这张图片没有缩略图
Not Found: 没有这个页面
Method Not Allowed: 此地址不能直接打开
That could not be done: 操作未能完成
this form has expired; reload the page: 表单已过期，请刷新页面
a service is down; try again: 有服务不可用，请稍后再试
there is no such post; it may have been deleted: 没有这条帖子，它可能已被删除
the post has too little in it to be recognized again: 帖子内容太少，无法再次识别
