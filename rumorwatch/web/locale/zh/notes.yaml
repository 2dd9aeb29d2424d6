# Verdicts' notes, and the reasons why images and records are set aside. See translation.py.
a sample of {} comments was scored: 抽取了 {} 条评论用于评分
"nothing to read: no words in the text or the images": 正文和图片中都没有文字
the post has nothing that this model uses: 帖子中没有此模型使用的内容
the language seems to be '{}', and the model was trained for {}: 语言似乎是“{}”，而模型只支持 {}
ocr_text was cut at {} characters: 图中文字在第 {} 个字符处截断
"image {} is left out: {reason}": 图片 {} 未参与评分：{reason}
"image {} was not read: the OCR model is missing": 图片 {} 未识别：缺少 OCR 模型
"image {} has no features: the encoder is missing": 图片 {} 没有特征：缺少图像编码器
image {} has features of {}, not {}: 图片 {} 的特征来自 {}，而不是 {}
"video {} is left out: {reason}": 视频 {} 未参与评分：{reason}
"video {} was not read: the OCR model is missing": 视频 {} 未识别：缺少 OCR 模型
"video {} has no features: the encoder is missing": 视频 {} 没有特征：缺少图像编码器
video {} has features of {}, not {}: 视频 {} 的特征来自 {}，而不是 {}

not analysed yet: 尚未分析
no image with this digest was sent: 没有收到此摘要对应的图片
the image server failed on it {} times: 图片服务器处理它时失败了 {} 次
damaged image ({}): 图片已损坏（{}）
over the limit of {} MiB: 超过 {} MiB 的上限
over the limit of {} pixels or {} a side: 超过 {} 像素或单边 {} 像素的上限
no download within {} s: "{} 秒内未能下载完"
cannot download ({reason}): 无法下载（{reason}）
a private address; RUMORWATCH_ALLOW_PRIVATE_URLS=true allows those: 这是内网地址；设置 RUMORWATCH_ALLOW_PRIVATE_URLS=true 后才会下载
"not an http(s) URL, a data: URI or a path": 不是 http(s) 网址、data URI 或路径
paths are refused while RUMORWATCH_MEDIA_DIR is unset: 未设置 RUMORWATCH_MEDIA_DIR，不接受文件路径
the path leads outside RUMORWATCH_MEDIA_DIR: 路径指向 RUMORWATCH_MEDIA_DIR 之外
not a regular file: 不是普通文件
cannot read the file ({reason}): 无法读取文件（{reason}）
No such file or directory: 文件不存在
Permission denied: 没有权限
"the data: URI is not valid base64": data URI 不是有效的 base64

the worker died {} times while working on it: 工作进程处理它时崩溃了 {} 次
the worker died while analysing this post's images: 工作进程在分析这条帖子的图片时崩溃
its post never came: 所属帖子一直没有到达
a record must be a JSON object: 记录必须是 JSON 对象
not UTF-8 (byte {}): 不是 UTF-8 编码（第 {} 个字节）
"not JSON ({}: column {})": 不是 JSON（第 {1} 列：{0}）
the JSON is nested too deeply or holds too long a number: JSON 嵌套过深，或含有过长的数字
"comment {}: {reason}": 第 {} 条评论：{reason}
a fractional or rounded number is not an id; write the id as text: 小数或被舍入的数字不能作编号，请写成文本
holds a NUL or a lone surrogate: 含有 NUL 或孤立的代理字符
is out of range: 超出范围

# A field's name, and what pydantic finds wrong with it.
"{}: {reason}": "{}：{reason}"
"{}: Field required; {reason}": "{}：必须填写；{reason}"
Field required: 必须填写
Extra inputs are not permitted: 没有这个参数
Input should be {}: 应为 {}
Input should be a valid string: 应为文本
Input should be a valid list: 应为列表
Input should be a valid integer{}: 应为整数
Input should be a valid boolean{}: 应为 true 或 false
Input should be a valid date{}: 应为有效的日期或时间
String should have at most {} characters: 最多 {} 个字符
String should have at least 1 character: 不能为空
List should have at most {} items after validation, not {}: 最多 {} 项，实际有 {} 项
