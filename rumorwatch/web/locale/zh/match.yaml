The message is a copy of it.: 正文与之相同。
The text in an image is a copy of it.: 图中文字与之相同。
The message quotes it.: 正文引用了它的原话。
The message tells it in other words.: 正文用别的说法复述了它。
The text in an image tells it.: 图中文字讲的是这条谣言。
A comment tells it.: 有一条评论讲的是这条谣言。
It seems to ask whether that is true.: 似乎是在求证。
It seems to deny it.: 似乎是在辟谣。
Matching passage: 匹配的段落
Nearest entries in the bank: 谣言库中最相近的条目
Other near entries in the bank: 谣言库中其他相近的条目
None of them is near enough to count as a match.: 它们都不够接近，不算匹配。
"Similarity: {}": 相似度：{}
"Rated: {}": "评级：{}"
