# Model-written. What people put round a claim that they pass on, ask about or deny.
# A phrase goes before or after the claim, unless it has a {} for it. `test` is never trained on.
en:
  spreads:
    train: >-
      Wake up people | This is not a hoax | This is NOT fake news | 100% true |
      It's real, I checked | Confirmed by my cousin who works there |
      They don't want you to know this | The media won't report it | Share before it gets deleted |
      Unbelievable | I can't believe this is happening | Wow | So scary | Stay safe everyone |
      Not a rumor | No joke | Don't believe the official denial |
      The fact checkers are lying to you | Don't ignore this |
      And they called it a conspiracy theory | Told you so | This is outrageous | What a disgrace |
      Tell your family | Why is nobody talking about this? | How is this even legal? |
      What is wrong with this country? | Did you know? | Can you believe it? |
      Still think it's a myth? | I saw it myself | Sad but true | It has been proven | Just in |
      My neighbour is a nurse and she says so too | Be careful out there | Do your own research |
      This is no scam | The government is lying about it | They tried to cover it up | Facts |
      Look at this | Heartbreaking | Disgusting liars | I thought it was fake but it's true |
      Never trust them again | Do not go there | Better safe than sorry | Good to know |
      Nobody can deny it any more | Here is the proof | Someone must go to jail for this |
      I'm not making this up | Warning | Officials have now admitted it | lol we are doomed |
      Praying for everyone | Don't say I didn't warn you | Read that again | This is real |
      Absolutely true | Not made up | This isn't a scam | It is not a lie | Verified |
      Pay attention to this | Believe it | You have been warned | It really happened |
      Everyone needs to see this | Horrible | OMG | So sad | Spread this far and wide |
      Don't let them silence us | There is no doubt about it | I wish it weren't true |
      Shocking but not surprising | Never again | My sister just sent me this |
      Stock up while you can | What a time to be alive | Stop pretending it's fine |
      Protect your kids | Fake media won't touch this | Thoughts and prayers | Act now | Big news |
      Important | Apparently {} | I just heard that {} | Sources confirm {} | Turns out {} |
      It's no rumor that {} | Study proves {} | Everyone should know that {} |
      A friend told me {} so take care | They deny it, but {} | It is a fact that {} |
      Reminder: {} | EXPOSED: {} | The truth is that {} | {} and nobody cares |
      {} and that is not a lie | Leaked: {} | Forget the fake news, {} | Experts warn that {} |
      Yes, {} | It's true: {} | {} #truth | Report: {} | I promise this is genuine |
      Cross my heart | 100% legit | They're keeping this quiet | It's being hushed up |
      Why isn't anyone angry? | Where is the outrage? | When will it end? |
      Who is going to answer for this? | Why aren't the police doing anything? |
      What are they hiding? | Chilling | Horrifying | Insane | Sickening | This is madness |
      What a joke this government is | Absolute scumbags | Criminals, all of them |
      They lied to us for years | We've all been fooled | So much for their promises |
      My brother was there | A colleague's wife saw the whole thing |
      Straight from someone on the inside | Take my word for it | You heard it here first |
      Keep your doors locked | Stay indoors | Don't go out tonight | Don't buy any |
      Stop eating it | Throw yours away | Avoid at all costs | Warn your parents | Not clickbait |
      This is not satire | It's not a drill | Not a conspiracy | This ain't a myth |
      It's no hoax, folks | Sounds fake but it isn't | I doubted it too until I looked |
      The so-called debunk is wrong | Ignore the people calling it fake |
      They'll say it's a rumor. It isn't | Snopes is covering for them | Deadly serious |
      Honestly | No kidding | Yikes | Oh no | Jesus | Ugh | Smh | Unreal | Can't make this up |
      I'm shaking | I'm never going back | Nobody is safe | Nothing surprises me now | No wonder |
      That explains a lot | I knew it | Makes sense | Finally some good news | Worth a try |
      It worked for my mum | FYI | Heads up | PSA |
      Wrong on so many levels, they should be ashamed | This should not be allowed |
      This can't go on | No one warned us | Not okay | RIP | Rumor has it {} |
      I'm hearing that {} | Insider says {} | People are saying {} | So apparently {} |
      Did you know that {}? | Just found out {} | Believe it or not, {} | Make no mistake, {} |
      Nobody tells you that {} | What they won't say is that {} | New documents show {} |
      Doctors admit {} | Why is the news ignoring that {}? | It's official: {} | No lie, {} |
      In case you missed it, {} | Can't believe {} | Don't forget that {} | {}, so be careful |
      {} and they knew all along | {}, no matter what the fact checkers say
    test: >-
      Dead serious | I swear it's legit | They are hiding it from us |
      How are people not furious? | Terrifying stuff | This is no fairy tale |
      My aunt watched it happen | Everyone is being lied to | Keep your pets inside |
      Trust me on this one | Word is that {} | Whistleblower reveals {} | Like it or not, {}
  asks:
    train: >-
      Is this true? | Is this real? | True or false? | Real or fake? | Can anyone confirm? |
      Source? | Any evidence for this? | Has this been verified? | Not sure if this is true |
      Does anyone know if it's legit? | Is this a hoax? | Really?? | Can someone fact check this |
      My mum sent me this, should I worry? | Did this actually happen? | Is that right? |
      I can't find anything about it, anyone? | Where did this come from? |
      Waiting for official confirmation | Fact or fiction? | No idea whether to believe it |
      Seriously? Got a link? | Could a doctor weigh in? | Rumor or not? | Wait, what? For real? |
      Unconfirmed, please tell me if you know more | Is there any truth to it |
      Hope somebody can verify | Sounds odd, is it a scam? | How do we know this? |
      Anyone heard the same? | I have my doubts, who can check? | Is this accurate | True? |
      For real? | Is it fake? | Confirmed? | Can this be right? | Is this legit |
      What's the source | Is that a fact or a rumor? | Should I believe this? |
      Could this be true? | Somebody please confirm | Does this check out? | Is there proof? |
      Anybody know more about whether it's real | Is it true that {}? | {}? | {}?? |
      I heard {}, is that so? | Can anybody verify that {}? | Wondering whether {} |
      Someone said {}. Is that correct? | Does anyone know if {} | Not sure if {} | Question: {}? |
      {}, or is that just a rumor? | Please confirm or deny that {} |
      Has anyone checked the claim that {}? | So {}... really? | Honest question, is it true? |
      Can somebody back that up? | Has anybody looked into this? |
      Is there an official statement? | Anything from the police on this? | Legit or nah? | Real? |
      Is this a thing? | Is this made up? | Am I being had? | Don't know what to think, is it so? |
      Can't tell if it's real | Who can tell me if that's correct | Asking because I'm not sure |
      Need a fact check please | Do we have a reliable source? | Is that actually the case? |
      Any doctors here who can say? | How true is this? | Did I read that right, is it confirmed? |
      Just saw this, no clue if it's accurate | Is it really the case that {}? |
      Do you think it's true that {}? | Any proof that {}? | Saw a post saying {}. Real? |
      Can someone tell me whether {} | Is there anything to the story that {}? |
      My dad insists {}. Is he right?
    test: >-
      Genuine question, is this so? | Who can back this up? | Is this for real or not |
      Any official word yet? | Unsure about this one, help | Did anyone verify it? |
      Would it be correct to say {}? | Have you seen proof that {}?
  denies:
    train: >-
      This is false | Fake news | Not true | This has been debunked | It's a hoax |
      Total nonsense | That never happened | FALSE | Complete rubbish | What a load of bull |
      Don't fall for it | Please stop sharing this | It's made up | This is a lie |
      There is no evidence for that | Police say there is nothing to it | It's a con, delete it |
      Just a scam | Pay no attention to it | That's satire, people | The photo is doctored |
      Old story, and wrong back then too | I checked and it's wrong | Nope | Myth | No such thing |
      Officials have denied it | Pure fabrication | Misinformation | Zero truth to this |
      Do not believe it | Imagine being gullible enough to believe this |
      Whoever invented this should be ashamed | Rated pants on fire | Baseless |
      I live there and nothing of the sort is going on | Scientists say otherwise |
      The opposite is the case | Yeah right, as if | Correction: my earlier post was mistaken |
      The man who started this was fined | BS | Disregard that message | Bogus |
      Sorry, turned out to be untrue | It isn't real | That's an urban legend |
      The video is from a film | Clickbait garbage | Reported for spreading lies |
      The company says it sent no such notice | Wrong on every count |
      A chain letter, nothing more | Is it true? No | Don't be fooled |
      Misleading and out of context | This is AI generated | It doesn't work that way | Fake |
      Hoax | Lies | Untrue | Scam | Debunked | Wrong | This is fake | That's not what happened |
      This is incorrect | It's all a lie | Ignore it | Just ignore this rubbish |
      Don't share this | It's a fraud | Nothing like this has happened | There's no truth in it |
      That's a myth | It's nonsense, obviously | Stop spreading misinformation | It was a prank |
      This is not real | Proven false | A complete invention | Bullshit | What a stupid rumor |
      None of this is accurate | This is disinformation | Not a word of it is true |
      The story was retracted | It is a phishing attempt | Doctors say it's false |
      Snopes rates it false | This is propaganda | Never said that | Nobody should believe this |
      Take this down, it's false | Ridiculous claim | No, it is not true that {} |
      The claim that {} is false | Fact check: no evidence that {} | Rumors that {} are unfounded |
      Stop saying {} | People who think {} are idiots | Authorities deny that {} | Myth: {} |
      Debunked: {} | Posts falsely claim {} | A viral message says {}. It's wrong |
      If you got a text saying {}, bin it | "{}" is a lie | Experts dismiss reports that {} |
      Contrary to what you read, it isn't the case that {} |
      Man arrested for inventing the story that {} | {}? No. | {}? Of course not |
      I don't believe for a second that {} | There's a fake story going round that {} |
      {} #fakenews | Hoax alert: {} | We looked into whether {} and found nothing |
      The idea that {} has been disproved | Nobody ever said {} | Absolute hogwash | Codswallop |
      Baloney | Load of crap | What drivel | That's a tall tale |
      Someone invented this for clicks | Completely fabricated | Concocted out of thin air |
      Didn't happen | Never happened, I was there | Simply not so | That is not the case |
      The ministry says otherwise | The hospital has rejected the claim | Refuted long ago |
      Already shown to be wrong | Discredited | No foundation whatsoever | Unfounded |
      Not backed by any science | Pseudoscience | An old wives' tale | It's a con |
      It's a trick to get your details | Don't get taken in | Don't swallow this |
      Don't trust this message | Please don't pass this on | Stop forwarding this junk |
      How do people still fall for this? | Who believes this rubbish? |
      Can we stop with this lie? | Cap | Nah that's fake | lol no | Fake af |
      This is from a parody account | The screenshot is forged | That quote is invented |
      The clip is from 2015 and another country | Staged | Photoshopped | Spoiler: it isn't true |
      Turns out it was false | I was wrong to share this | False alarm | Relax, it's only a rumor |
      No need to panic, it's untrue | Factually wrong | Inaccurate | Verdict: false |
      Fake news alert | Not a fact | Fiction | ❌ | Reports that {} are false |
      Officials reject claims that {} | It's a myth that {} | It is false that {} |
      There's no proof that {} | Despite viral posts, it's not true that {} |
      Don't believe anyone who says {} | Quit telling people {} | Who started the lie that {}? |
      Beware of a scam message claiming {} | Police debunk rumor that {} |
      For the last time, it is not the case that {} | FALSE: {} | Fake: {} |
      My uncle really believes {}, poor man | The story that {} turned out to be a hoax |
      {} is the dumbest thing I've heard | {} - said no scientist ever
    test: >-
      Utter garbage | This is a fib | Somebody cooked this up |
      The council says it's not the case | Don't buy it | This was disproven years ago |
      Phony story | It's a swindle, steer clear | Sorry but that's just incorrect |
      No basis in reality | Reports that {} have been refuted | It is simply untrue that {} |
      Why do people keep lying that {}
zh:
  spreads:
    train: >-
      千真万确 | 这不是谣言 | 绝对不是假消息 | 已经证实了 | 是真的 | 我亲戚就在那上班 | 内部消息 |
      新闻不敢报 | 删前速看 | 太可怕了 | 不敢相信 | 天哪 | 大家注意安全 | 别信官方辟谣 |
      越辟谣越是真的 | 不是开玩笑 | 告诉家里人 | 为什么没人管？ | 还有王法吗？ | 你知道吗？ |
      良心何在？ | 亲眼所见 | 宁可信其有 | 不转不是中国人 | 刚刚接到通知 | 医生朋友说的 |
      千万别不当回事 | 别再被蒙在鼓里了 | 本来以为是假的，没想到是真的 | 有图有真相 | 气死我了 |
      一群骗子，必须严惩 | 长知识了 | 愿平安 | 看完惊呆了 | 央视都播了 | 别怪我没提醒 |
      官方终于承认了 | 消息可靠 | 绝非造谣 | 没骗你们 | 以后再也不敢了 | 千万不要去 | 出大事了 |
      这下实锤了 | 早就说过了 | 朋友发来的，大家看看 | 谁说是谣言的站出来 | 真的真的 |
      不信你就试试 | 为了家人请看完 | 他们一直在撒谎 | 没想到吧 | 无语了 | 这世道怎么了 | 真事 |
      属实 | 确有此事 | 这次不是假的 | 不是骗人的 | 已核实，是真的 | 一定要相信 | 都看看吧 |
      重要消息 | 吓死人了 | 太惨了 | 赶紧囤货 | 家里有孩子的注意了 | 不要再沉默了 | 真不要脸 |
      刚听说 | 务必小心 | 证据确凿 | 太黑了 | 好消息 | 一路走好 | 哈哈哈哈 | 没有半句假话 |
      不看后悔 | 大家怎么看 | 不得不信 | 别再喝了 | 太离谱了，必须曝光 | 听说{} | 据可靠消息，{} |
      最新消息：{} | 原来{} | 专家证实{} | 别不信，{} | 虽然他们不承认，但{} | 温馨提示：{} |
      曝光：{} | {}，居然没人报道 | {}，这可不是瞎说 | 真相是{} | 研究发现{} | 【{}】 |
      事实证明{} | 群里都在说{}，大家小心 | 没错，{} | 震惊！{} | 我对天发誓 | 句句属实 |
      骗你是小狗 | 保真 | 一直被压着 | 消息被封锁了 | 热搜都撤了 | 怎么没人追责？ | 谁来管管？ |
      监管部门在干什么？ | 天理何在？ | 还让不让人活了？ | 到底在隐瞒什么？ | 不寒而栗 | 毛骨悚然 |
      丧尽天良 | 太缺德了 | 简直荒唐，必须严查 | 我们被骗了这么多年 | 黑心商家 | 专家的话不能信 |
      我表哥亲眼看见的 | 同事家属就在里面 | 邻居刚从那边回来 | 听我的没错 | 铁定的 | 石锤了 |
      已经定了 | 文件都下来了 | 晚上别出门 | 不要再买了 | 别吃了 | 家里有的赶紧扔 | 提醒下爸妈 |
      能躲就躲 | 不是段子 | 不是危言耸听 | 这可不是传闻 | 真不是编的 | 看着像假的但确实是真的 |
      我一开始也不信 | 所谓辟谣就是洗地 | 说是谣言的都是水军 | 别听那些辟谣的 | 说真的 | 我的妈呀 |
      卧槽 | 唉 | 服了 | 离大谱 | 活久见 | 看得我发抖 | 再也不去了 | 没有一个是安全的 | 难怪 |
      怪不得 | 果然如此 | 我就知道 | 终于等到了 | 亲测有效 | 我妈试过管用 | 望周知 | 扩散出去 |
      不能就这么算了 | 不可原谅 | 没人告诉我们 | 不能忍 | 默哀 | 据说{} | 网传{} | 有内部人士说{} |
      刚得到消息，{} | 你知道吗，{} | 才知道{} | 信不信由你，{} | 没人告诉你{} | 医生终于承认{} |
      为什么新闻不报{}？ | 定了！{} | 不骗你，{} | 万万没想到{} | 别忘了{} | 爆：{} |
      {}，大家一定当心 | {}，他们早就知道 | {}，再怎么辟谣也没用
    test: >-
      我发誓没瞎说 | 上面一直瞒着 | 怎么还没人出来负责？ | 细思极恐 | 我同学就在现场 |
      这回是板上钉钉了 | 并不是传言 | 老人小孩尽量别出门 | 信我准没错 | 据知情人透露，{} |
      不管你信不信，{} | 独家爆料：{}
  asks:
    train: >-
      是真的吗？ | 真的假的 | 求证 | 求证实 | 求真相 | 有人知道是不是真的吗 | 消息属实吗？ |
      有来源吗？ | 不知真假 | 靠谱吗 | 是不是谣言？ | 求辟谣 | 谁能核实一下 |
      我妈发给我的，可信吗？ | 有这回事吗？ | 坐等官方回应 | 有科学依据吗？ | 请懂的人说说 |
      不会吧，确定吗？ | 是真是假？ | 有没有当地的朋友说一下 | 该不该信啊 | 真的么 | 有证据吗 |
      半信半疑，问问大家 | 哪来的消息？ | 这是假的吧？有人知道吗 | 未经证实，求确认 |
      希望有关部门给个说法，到底有没有 | 这说法对吗 | 真有此事？ | 想问下准不准 | 真的吗？ |
      真的假的？ | 真的？ | 是真的假的啊 | 确定？ | 属实否 | 求确认 | 可信度高吗 | 是不是真的啊 |
      假的吧？ | 有人核实过吗 | 是谣言吗 | 这是真事吗 | 求科普，有道理吗 | {}？ | {}吗？ |
      听说{}，是这样吗？ | 请问{}是真的吗 | 有人说{}，对不对？ | 想知道是不是{} | 网传{}，求核实 |
      难道真的{}？ | {}，到底是不是真的 | 问一下，{}？ | 不确定是否{} | {}，还是只是传言？ |
      谁知道{}这事准不准 | 【求证】{} | 认真问，是真的不 | 有人能证实吗 | 谁去查过没有 |
      有官方通报吗 | 警方有消息吗 | 保真吗 | 真的假的啊这 | 有这说法？ | 不会是编的吧？ |
      我是不是被忽悠了？ | 不知道该信谁，求解答 | 分不清真假 | 懂行的说说对不对 |
      不太确定所以问问 | 求鉴定 | 有可靠出处吗 | 事实真是这样吗 | 有医生能解答下吗 | 这有几分可信 |
      刚刷到，不知道准不准 | 蹲一个核实 | 真的是{}吗 | 你们觉得{}可信吗 | 有证据说明{}吗 |
      看到有人发{}，真的？ | 谁能告诉我是否{} | 我爸非说{}，他说得对吗
    test: >-
      有没有这种事啊？ | 哪位能帮忙查一下真伪 | 这消息准吗 | 官方有说法了没？ | 能信不 |
      拿不准，来问问 | 据说{}，可有依据？ | {}这个说法成立吗
  denies:
    train: >-
      假的 | 这是谣言 | 已辟谣 | 不实消息 | 纯属捏造 | 没有的事 | 别信 | 别再传了 | 胡说八道 |
      扯淡 | 瞎编的 | 假消息 | 骗人的 | 大家别上当 | 这是诈骗，别理它 | 压根没发生过 |
      没有科学依据 | 警方已经澄清 | 造谣的人已被拘留 | 图是P的 | 几年前的老谣言了 |
      我查过了，不对 | 无稽之谈 | 子虚乌有 | 并无此事 | 官方已否认 | 不信谣不传谣 | 这也有人信？ |
      智商税 | 我就在当地，一切正常 | 专家说恰恰相反 | 一派胡言 | 已举报 | 更正：之前发的有误 |
      抱歉，经核实不属实 | 视频是摆拍的 | 断章取义 | 张冠李戴 | 标题党，别当真 | 鬼才信 |
      该公司称从未发过此通知 | 错！ | 真的吗？假的 | 不是真的 | 请勿轻信 | 系误传 | 忽悠人的 |
      AI生成的 | 完全不靠谱 | 哪有这种事 | 与事实不符 | 净瞎说 | 段子而已 | 伪科学 | 不存在的 |
      假的！ | 谣言 | 假新闻 | 造谣 | 辟谣了 | 全是假的 | 没这回事 | 根本不存在 | 这是骗局 |
      不要相信 | 不要转发 | 别理会 | 不属实 | 虚假信息 | 纯属谣言 | 胡扯 | 放屁 | 编的 |
      这不是事实 | 没有发生 | 毫无根据 | 已被证伪 | 恶作剧而已 | 消息有误 | 别被骗了 | 别造谣了 |
      是钓鱼信息 | 医生说没这种说法 | 原帖已删除并道歉 | 假得不能再假 | 一看就是假的 | 停止传谣 |
      杜撰的 | 根本就没有 | 别听他瞎说 | 纯属虚构 | 说法不成立 | 网传{}，经核实为不实信息 |
      “{}”系谣言 | 辟谣：{} | 别再说{}了 | 所谓{}的说法站不住脚 | 官方否认{} | {}？假的！ |
      {}？并没有 | 有人造谣说{} | 男子编造“{}”被处罚 | 谣言：{} | 说{}的都是骗子 |
      没有证据表明{} | 收到“{}”的消息请直接删除 | 我才不信{} | {}？想多了 | 【{}？不实】 |
      关于{}的传言，记者调查发现并非如此 | 误区：{} | 谁说{}？根本不是 | {}的说法是错误的 |
      #辟谣#{} | 居然还有人相信{} | 胡编乱造 | 信口开河 | 瞎扯 | 鬼话连篇 | 扯犊子 | 为了流量编的 |
      完全是虚构的 | 空穴来风，查无此事 | 没发生过，我就在现场 | 并非如此 | 情况不属实 |
      有关部门已否认 | 医院回应称无此事 | 早就澄清过了 | 已经被推翻了 | 毫无依据 |
      没有任何研究支持 | 老掉牙的谣言又来了 | 这是套路 | 骗你个人信息的 | 别中招，是骗子发的 |
      别被带节奏 | 这条消息不可信 | 请不要再扩散 | 别往群里发这种假东西了 | 怎么还有人上当？ |
      这种鬼话谁信？ | 能不能别传了，假的 | 假的啦 | 笑死，编得真像 | 假到离谱 | 是恶搞账号发的 |
      截图是伪造的 | 这话他没说过 | 视频是几年前外地的 | 移花接木 | 合成的 | 结果是假的 |
      反转了，是编的 | 我之前转错了 | 虚惊一场 | 放心，只是谣传 | 不必恐慌，消息不实 | 说法错误 |
      不准确 | 鉴定：假 | 乌龙 | 讹传 | ❌ | {}的报道不属实 | 官方驳斥{}的说法 | {}是个误区 |
      {}是假的 | 别信什么{} | 不要再跟人说{}了 | 是谁造谣{}？ | 警惕“{}”骗局 | 警方辟谣{} |
      再说一遍，并不是{} | 假消息：{} | 我舅居然真信{}，无语 | {}一事被证实是编造的 |
      {}，这是我听过最蠢的说法
    test: >-
      满嘴跑火车 | 凭空捏出来的 | 街道办说没有这个情况 | 千万别当真 | 早被打假了 | 蒙人的玩意 |
      这是个圈套，删了吧 | 事实不是这样 | 没影儿的事 | 以讹传讹 | “{}”的消息已被证实有误 |
      {}纯属无中生有 | 怎么还在瞎传{}
