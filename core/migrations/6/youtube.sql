-- `counted` was a video's total. It is now how many comments stand before `page_token`. In a first
-- reading those are the ones held; in a later one, nothing tells.
UPDATE youtube_videos SET counted = CASE WHEN page_token NOT NULL AND held < counted THEN held END;
